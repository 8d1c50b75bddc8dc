import pytest

from tests.mail.post_office import PostOffice


@pytest.fixture
async def office():
    office = PostOffice()
    await office.open()
    yield office
    office.may_reply.set()
    office.close()


@pytest.fixture
async def world(office, stopped_world):
    stopped_world.usual_settings |= {
        "pulse_smtp_url": office.url,
        "pulse_smtp_from": "pulse@example.com",
        "pulse_public_url": "https://pulse.example.com",
    }
    await stopped_world.start()
    return stopped_world

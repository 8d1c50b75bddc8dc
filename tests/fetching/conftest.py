import pytest

from tests.fetching.kit import Site
from tests.operating.conftest import operator  # noqa: F401


@pytest.fixture
async def site():
    await (site := Site()).start()
    yield site
    await site.stop()


@pytest.fixture
async def other_site():
    await (site := Site()).start()
    yield site
    await site.stop()

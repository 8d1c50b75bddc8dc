import pytest

from tests.operating.conftest import machine, slack  # noqa: F401
from tests.work.kit import Latch


@pytest.fixture
def latch(tmp_path):
    latch = Latch(tmp_path)
    yield latch
    latch.close()

from tests.operating.conftest import operator  # noqa: F401
from tests.work.conftest import latch  # noqa: F401

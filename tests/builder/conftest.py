from tests.operating.conftest import machine, operator, slack  # noqa: F401
from tests.work.conftest import latch  # noqa: F401

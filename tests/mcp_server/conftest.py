# Models with dates in them cannot be defined while the clock is frozen.
import handlers.mcp.server  # noqa: F401
from tests.operating.conftest import machine, operator, slack  # noqa: F401

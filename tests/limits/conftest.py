# Models with dates in them cannot be defined while the clock is frozen.
import handlers.mcp.server  # noqa: F401
from tests.connectors.conftest import github  # noqa: F401
from tests.mail.conftest import office  # noqa: F401

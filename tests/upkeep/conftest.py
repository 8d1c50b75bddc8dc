from tests.connectors.conftest import far  # noqa: F401
from tests.mail.conftest import office  # noqa: F401
from tests.storage.conftest import pulse  # noqa: F401
from tests.work.conftest import latch  # noqa: F401

from tests.connectors.conftest import far  # noqa: F401

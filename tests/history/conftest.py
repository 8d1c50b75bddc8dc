from tests.operating.conftest import operator  # noqa: F401

import httpx
import pytest
from hypothesis import settings

from tests.support import running_server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def server():
    """A real service with default settings."""
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with httpx.Client(base_url=server.url, timeout=120) as connected:
        yield connected

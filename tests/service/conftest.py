import httpx
import pytest

from tests.service.support import AUTHORIZED, KEYS, SCRIPTED
from tests.support import running_server


@pytest.fixture(scope="session")
def strict_server(tmp_path_factory):
    """Keys, one thread, a queue of one and low limits."""
    gate = tmp_path_factory.mktemp("gate") / "closed"
    limits = {"max_bytes": 20_000_000, "max_held_bytes": 30_000_000, "max_pixels": 1_000_000}
    with running_server(
        ("env", f"CLOSED_GATE={gate}", *SCRIPTED), api_keys=KEYS, threads=1, max_queue=1, **limits
    ) as server:
        server.gate = gate
        yield server


@pytest.fixture(scope="session")
def strict(strict_server):
    with httpx.Client(base_url=strict_server.url, headers=AUTHORIZED, timeout=60) as client:
        yield client

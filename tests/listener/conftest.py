import pytest

from tests.listener.support import Archive


@pytest.fixture(scope="module")
def lasting_archive():
    archive = Archive()
    yield archive
    archive.stop()


@pytest.fixture
def archive(lasting_archive):
    """Empty and willing, at the port that the module's listener was given."""
    yield lasting_archive
    lasting_archive.reset()

import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lesionseg_training.cli import main
from lesionseg_training.data.download import ARCHIVES


@pytest.fixture
def mirror():
    """A server on loopback, whose attributes make it misbehave."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("photo.jpg", bytes(range(256)) * 400)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.takes_ranges else 0
            server.starts.append(start)
            self.send_response(416 if start >= len(server.body) else 206 if start else 200)
            self.send_header("Content-Length", len(server.body[start:]))
            self.end_headers()
            self.wfile.write(server.body[start : server.stops_at])

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.starts, server.stops_at, server.takes_ranges = buffer.getvalue(), [], None, True
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def download(folder, mirror):
    return main(["download", str(folder), "--base-url", f"http://127.0.0.1:{mirror.server_port}"])


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_download_resumes(tmp_path, mirror, takes_ranges):
    mirror.stops_at, mirror.takes_ranges = 30_000, takes_ranges
    assert download(tmp_path, mirror) == 2 and not list(tmp_path.glob("*.zip"))
    mirror.stops_at = None
    assert download(tmp_path, mirror) == 0
    assert mirror.starts[:2] == [0, 30_000 if takes_ranges else 0]
    assert [(tmp_path / name).read_bytes() for name in ARCHIVES] == [mirror.body] * 6


def test_what_is_whole_is_not_fetched_again(tmp_path, mirror):
    (tmp_path / f"{ARCHIVES[0]}.part").write_bytes(mirror.body)
    assert download(tmp_path, mirror) == download(tmp_path, mirror) == 0
    assert mirror.starts == [len(mirror.body), 0, 0, 0, 0, 0]


def test_a_damaged_archive_is_not_kept(tmp_path, mirror):
    mirror.body = mirror.body[:5000] + b"?" + mirror.body[5001:]
    assert download(tmp_path, mirror) == 2 and not list(tmp_path.iterdir())

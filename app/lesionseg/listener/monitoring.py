"""`/health` and `/metrics` over HTTP, for a container's probes and for Prometheus."""

import socket
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from lesionseg.listener.settings import ListenerSettings
from lesionseg.runtime.keys import Keys


def serve_metrics(settings: ListenerSettings, port: int, registry: CollectorRegistry) -> None:
    """As in the HTTP service, metrics go beyond loopback only with keys."""
    keys = Keys.read(settings.api_keys.get_secret_value(), settings.api_keys_file)
    host = settings.host if keys.digests else "127.0.0.1"

    class Handler(BaseHTTPRequestHandler):
        timeout = settings.stall_timeout_s

        def do_GET(self) -> None:
            if self.path == "/health":
                self._answer(b"ok\n")
            elif self.path != "/metrics":
                self.send_error(HTTPStatus.NOT_FOUND)
            elif keys.digests and not keys.holder(self.headers.get("Authorization", "").encode()):
                self.send_error(HTTPStatus.UNAUTHORIZED)
            else:
                self._answer(generate_latest(registry))

        def _answer(self, body: bytes) -> None:
            self.send_response(HTTPStatus.OK)
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            """It would quote the URL."""

    class Server(ThreadingTCPServer):  # not HTTPServer, which looks its own name up
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

    threading.Thread(target=Server((host, port), Handler).serve_forever, name="metrics", daemon=True).start()

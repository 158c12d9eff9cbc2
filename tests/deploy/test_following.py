"""The shipped nginx configuration follows replicas that come and go. Small stand-ins play them and Docker's DNS."""

import json
import re
import socket
import struct
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import DatagramRequestHandler, UDPServer
from types import SimpleNamespace

import httpx

from tests.deploy.proxy import SHIPPED, running_proxy
from tests.service.support import eventually
from tests.support import free_port, program

FIRST, SECOND = "127.0.0.2", "127.0.0.3"


class Names(DatagramRequestHandler):
    def handle(self):
        query, addresses = self.rfile.read(), list(self.server.addresses)
        assert query[12:] == b"\x07replica\0\0\1\0\1"
        flags = 0x8180 if addresses else 0x8182  # for a name that it lacks, Docker passes on a server failure
        answers = (b"\xc0\x0c" + struct.pack(">HHIH", 1, 1, 600, 4) + socket.inet_aton(each) for each in addresses)
        self.wfile.write(
            query[:2] + struct.pack(">5H", flags, 1, len(addresses), 0, 0) + query[12:] + b"".join(answers)
        )


class Replica(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("X-Replica", self.server.server_address[0])
        self.end_headers()

    def do_POST(self):
        self.do_GET()


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def is_healthy(proxy):
    """By the image's own health check."""
    name, *words = json.loads(re.search(r"HEALTHCHECK.*?CMD (\[.*?\])", (SHIPPED / "Dockerfile").read_text(), re.S)[1])
    command = [program(name), *(word.replace("8443", str(proxy.port)) for word in words)]
    return subprocess.run(command, capture_output=True).returncode == 0


def test_nginx_starts_before_the_replicas_finds_each_and_outlives_the_first():
    port, names = free_port(), UDPServer(("127.0.0.1", 0), Names)
    names.addresses = []

    @contextmanager
    def replica(address):
        with serving(ThreadingHTTPServer((address, port), Replica)):
            names.addresses.append(address)
            yield
            names.addresses.remove(address)

    with (
        serving(names),
        running_proxy([SimpleNamespace(port=port)], name_server=f"127.0.0.1:{names.server_address[1]}") as proxy,
        httpx.Client(base_url=proxy.url, verify=proxy.tls, timeout=60) as client,
        ExitStack() as first,
    ):

        def answering():
            return {client.post("/segment").headers.get("x-replica") for _ in range(8)}

        assert client.get("/health").status_code == 503 and not is_healthy(proxy)
        first.enter_context(replica(FIRST))
        eventually(lambda: answering() == {FIRST})
        with replica(SECOND):
            eventually(lambda: answering() == {FIRST, SECOND})
            first.close()
            assert answering() == {SECOND}
            assert is_healthy(proxy)
        assert client.get("/health").status_code == 503 and not is_healthy(proxy)
        with replica(FIRST):
            eventually(lambda: answering() == {FIRST})

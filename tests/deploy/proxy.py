"""The shipped nginx configuration on loopback. Only its addresses and certificate files are replaced."""

import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.service.support import eventually
from tests.support import ROOT, Server, free_port, program

SHIPPED = ROOT / "deploy/nginx"


@dataclass
class Proxy(Server):
    tls: ssl.SSLContext


def _prepare(folder, port, replicas):
    folder.chmod(0o755)  # nginx's worker could write temporary files here, if it tried
    (folder / "run").mkdir()
    shutil.copy(SHIPPED / "nginx.conf", folder)
    listen = (SHIPPED / "listen.conf").read_text()
    (folder / "listen.conf").write_text(
        listen.replace("8443", f"127.0.0.1:{port}").replace("/run/secrets", str(folder))
    )
    line = (SHIPPED / "replicas.conf").read_text()
    (folder / "replicas.conf").write_text(
        "".join(line.replace("replica:8000", f"127.0.0.1:{replica.port}") for replica in replicas)
    )
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-keyout", "tls_key", "-out", "tls_certificate"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextmanager
def running_proxy(replicas, prefix=()):
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _prepare(folder, port, replicas)
        command = [*prefix, program("nginx"), "-p", name, "-c", "nginx.conf", "-e", "stderr"]
        with (folder / "log").open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log)
        tls = ssl.create_default_context(cafile=folder / "tls_certificate")
        proxy = Proxy(f"https://127.0.0.1:{port}", port, process, folder / "log", tls)

        def listening():
            assert process.poll() is None, proxy.log()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listening)
            yield proxy
        finally:
            process.terminate()
            process.wait()

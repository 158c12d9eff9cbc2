"""The shipped nginx configuration on loopback. Only its addresses and certificate files are replaced."""

import os
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.service.support import eventually
from tests.support import ROOT, Server, free_port, missing, program

SHIPPED = ROOT / "deploy/nginx"


@dataclass
class Proxy(Server):
    tls: ssl.SSLContext


def _nginx():
    said = subprocess.run([program("nginx"), "-v"], capture_output=True, text=True).stderr
    if tuple(map(int, re.findall(r"\d+", said)[:3])) < (1, 27, 3):
        missing("nginx is older than 1.27.3")
    return program("nginx")


def _prepare(folder, port, replicas, name_server):
    folder.chmod(0o755)  # nginx's worker could write temporary files here, if it tried
    (folder / "run").mkdir()
    shutil.copy(SHIPPED / "nginx.conf", folder)
    listen = (SHIPPED / "listen.conf").read_text()
    (folder / "listen.conf").write_text(
        listen.replace("8443", f"127.0.0.1:{port}").replace("/run/secrets", str(folder))
    )
    lines = (SHIPPED / "replicas.conf").read_text()
    if name_server:
        lines = lines.replace("127.0.0.11", name_server).replace(":8000", f":{replicas[0].port}")
    else:
        line = lines.splitlines(keepends=True)[-1]
        lines = "".join(line.replace("replica:8000 resolve", f"127.0.0.1:{replica.port}") for replica in replicas)
    (folder / "replicas.conf").write_text(lines)
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-keyout", "tls_key", "-out", "tls_certificate"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextmanager
def running_proxy(replicas, prefix=(), name_server=None):
    """With a name server, nginx asks it for the replicas, which then share one port."""
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _prepare(folder, port, replicas, name_server)
        command = [*prefix, _nginx(), "-p", name, "-c", "nginx.conf", "-e", "stderr"]
        if os.geteuid() == 0:
            command += ["-g", "user daemon;"]  # some builds want a group `nobody`, which Debian lacks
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

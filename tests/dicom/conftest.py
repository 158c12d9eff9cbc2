import json
import subprocess
import time

import httpx
import pytest

from tests.support import free_port, program


@pytest.fixture(scope="session")
def orthanc(tmp_path_factory):
    """A client of an empty Orthanc that answers only this machine."""
    folder, port = tmp_path_factory.mktemp("orthanc"), free_port()
    settings = {
        "HttpPort": port,
        "RemoteAccessAllowed": False,
        "DicomServerEnabled": False,
        "StorageDirectory": str(folder),
        "IndexDirectory": str(folder),
        "SyncStorageArea": False,
    }
    (folder / "orthanc.json").write_text(json.dumps(settings))
    with (folder / "log").open("w") as log:
        process = subprocess.Popen([program("Orthanc"), folder / "orthanc.json"], stdout=log, stderr=log)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as connected:
            deadline = time.monotonic() + 60
            while True:
                assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
                try:
                    connected.get("/system").raise_for_status()
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            yield connected
    finally:
        process.kill()
        process.wait()

"""Orthanc with the shipped configuration. Only the script's path and the ports are replaced."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import httpx

from tests.listener.support import dcmtk, is_listening
from tests.service.support import eventually
from tests.support import ROOT, free_port, program

SHIPPED = ROOT / "deploy/orthanc"


class Orthanc:
    def __init__(self, folder, modality=(), **more):
        self.folder, self.port, self.listener_port = folder, free_port(), free_port()
        settings = json.loads((SHIPPED / "lesionseg.json").read_text())
        settings["DicomModalities"]["lesionseg"].update(modality, Port=self.listener_port)
        settings |= {"LuaScripts": [str(SHIPPED / "lesionseg.lua")], "DicomPort": self.port, "HttpPort": free_port()}
        settings |= {"StorageDirectory": str(folder), "SyncStorageArea": False, **more}
        (folder / "orthanc.json").write_text(json.dumps(settings))
        self.client = httpx.Client(base_url=f"http://127.0.0.1:{settings['HttpPort']}", timeout=60)

    def start(self):
        def answers():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(httpx.TransportError):
                return self.get("/system")

        with (self.folder / "log").open("a") as log:
            command = [program("Orthanc"), self.folder / "orthanc.json"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log, process_group=0)
        eventually(answers)

    def kill(self):
        """With the script's `sleep`, which holds its ports too, as a container's end or systemd would."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not is_listening(self.port))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.kill()
        self.client.close()

    def get(self, path):
        return self.client.get(path).raise_for_status().json()

    def storescu(self, files, *options):
        paths = [self.folder / f"sent-{number}.dcm" for number in range(len(files))]
        for path, file in zip(paths, files, strict=True):
            path.write_bytes(file)
        subprocess.run([dcmtk("storescu"), "-xy", *options, "127.0.0.1", str(self.port), *paths], check=True)

    def waiting(self):
        return (self.folder / "lesionseg-waiting.txt").read_text().split()

    def instances(self):
        return self.get("/statistics")["CountInstances"]

    def files(self, study):
        instances = self.get(f"/studies/{study}/instances")
        return [self.client.get(f"/instances/{instance['ID']}/file").content for instance in instances]

"""A real listener, photos for it, a caller, and an archive whose answers a test can choose."""

import os
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

from pydicom import uid
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, evt

from tests.dicom.files import changed, parsed, photograph
from tests.service.support import PATIENT, eventually, json_lines
from tests.support import LESIONSEG, Server, free_port, jpeg, program

RESULT_CLASSES = (uid.SegmentationStorage, uid.EnhancedSRStorage, uid.SecondaryCaptureImageStorage)


def dcmtk(name):
    """pynetdicom installs an `echoscu` and a `storescu` too."""
    return Path(program("img2dcm")).with_name(name)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def photo(seed=0, picture=None, **attributes):
    """A study of its own, as dcmtk makes it."""
    return changed(photograph(picture or jpeg(seed, (320, 240))), **({"PatientName": PATIENT} | attributes))


class Listener(Server):
    def audit(self, route="C-STORE"):
        return [line for line in json_lines(self.log()) if line["route"] == route]


@contextmanager
def running_listener(archive_port, port=None, prefix=(), **settings):
    """`lesionseg listen` on loopback; `max_bytes=9` sets LESIONSEG_MAX_BYTES."""
    port, settings = port or free_port(), {"model": "fast"} | settings
    environment = os.environ | {f"LESIONSEG_{name.upper()}": str(value) for name, value in settings.items()}
    command = [*prefix, LESIONSEG, "listen", "--port", str(port), "--send-to", f"ORTHANC@127.0.0.1:{archive_port}"]
    with (
        tempfile.NamedTemporaryFile("ab") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
    ):
        listener = Listener(f"http://127.0.0.1:{settings.get('metrics_port')}", port, process, Path(log.name))
        try:
            eventually(lambda: "Listening" in listener.log() or process.poll() is not None, 120)
            assert process.poll() is None, listener.log()
            yield listener
        finally:
            process.kill()


@contextmanager
def calling(listener, *datasets, title="CAMERA", address="127.0.0.1"):
    ae = AE(title)
    ae.dimse_timeout = ae.network_timeout = 120
    for dataset in datasets:
        ae.add_requested_context(dataset.SOPClassUID, dataset.file_meta.TransferSyntaxUID)
    association = ae.associate("127.0.0.1", listener.port, bind_address=(address, 0))
    try:
        yield association
    finally:
        association.release()


def send(listener, file):
    """The status that the listener answers with."""
    dataset = parsed(file) if isinstance(file, bytes) else file
    with calling(listener, dataset) as association:
        return association.send_c_store(dataset)


class Archive:
    """Keeps what it is sent, and answers with `status` once its gate is open."""

    def __init__(self):
        self.port, self.gate = free_port(), threading.Event()
        self._server = None
        self.reset()

    def reset(self, classes=RESULT_CLASSES, syntaxes=ALL_TRANSFER_SYNTAXES, callers=()):
        self.stop()
        self.files, self.status = [], lambda event: 0
        self.gate.set()
        ae = AE("ORTHANC")
        ae.require_calling_aet = list(callers)
        for kind in classes:
            ae.add_supported_context(kind, syntaxes)
        handlers = [(evt.EVT_C_STORE, self._store)]
        self._server = ae.start_server(("127.0.0.1", self.port), block=False, evt_handlers=handlers)

    def _store(self, event):
        self.files.append(event.encoded_dataset())
        self.gate.wait(120)
        return self.status(event)

    def stop(self):
        self.gate.set()
        if server := self._server:
            self._server = None
            server.shutdown()

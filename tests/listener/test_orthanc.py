"""From storescu to Orthanc, on to the listener and back, with the configuration that the docs give."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import numpy as np
import pytest
from pydicom import uid

import lesionseg
from tests.dicom.files import parsed
from tests.dicom.judges import errors_in, figures_in, ohif_masks, slicer_mask
from tests.listener.orthanc import SHIPPED, Orthanc
from tests.listener.support import RESULT_CLASSES, photo, running_listener
from tests.service.support import eventually
from tests.support import ROOT, free_port, jpeg

PHOTOS = 50
ONE_OF_EACH = sorted((uid.VLPhotographicImageStorage, *RESULT_CLASSES))


@contextmanager
def cable(port, orthanc, is_cut=lambda: False):
    """Passes connections on to Orthanc's DICOM port. While `is_cut()`, Orthanc's answers to C-STORE are lost."""

    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", orthanc.port)) as far:
                while data := (ready := select.select([self.request, far], [], [])[0][0]).recv(1 << 16):
                    if ready is self.request:
                        far.sendall(data)
                    elif not (data[0] == 4 and is_cut()):  # P-DATA
                        self.request.sendall(data)

    class Server(ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield
        finally:
            server.shutdown()


def outcomes(listener):
    return [line["outcome"] for line in listener.audit()]


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """Each study's files, after the listener was killed, the destination was down, and Orthanc itself crashed."""
    photos = [photo(seed, PixelSpacing="0.04\\0.04") for seed in range(PHOTOS)]
    port, cut = free_port(), threading.Event()
    with Orthanc(tmp_path_factory.mktemp("orthanc")) as orthanc:

        def is_cut():
            if outcomes(listener).count("ok") >= 10:
                cut.set()
            return cut.is_set()

        with cable(port, orthanc, is_cut), running_listener(port, orthanc.listener_port) as listener:
            orthanc.storescu(photos[:30])
            assert cut.wait(300)
        assert orthanc.instances() > 30 + 3 * 10 and orthanc.waiting()

        with running_listener(port, orthanc.listener_port) as listener:
            orthanc.storescu(photos[30:])
            eventually(lambda: outcomes(listener).count("archive_unreachable") > 20 < len(orthanc.waiting()), 300)
            orthanc.kill()
            orthanc.start()
            with cable(port, orthanc):
                eventually(lambda: not orthanc.waiting(), 600)
        return [orthanc.files(study) for study in orthanc.get("/studies")]


def test_each_study_ends_with_exactly_one_of_each_result(studies):
    assert [sorted(parsed(file).SOPClassUID for file in files) for files in studies] == [ONE_OF_EACH] * PHOTOS


def test_other_programs_read_what_the_archive_holds(studies):
    files = {parsed(file).SOPClassUID: file for file in studies[-1]}
    source, segmentation, report, capture = (files[kind] for kind in (uid.VLPhotographicImageStorage, *RESULT_CLASSES))
    expected = lesionseg.segment(source, model="fast")
    assert expected.mask.any() and [errors_in(file) for file in (segmentation, report, capture)] == [[], [], []]
    for mask in (slicer_mask(segmentation)[0], *ohif_masks([(source, segmentation)])):
        assert np.array_equal(mask > 0, expected.mask > 0)
    assert figures_in(report)["Long axis"] == (pytest.approx(expected.measurements.max_diameter_mm, rel=1e-3), "mm")


def test_a_bad_or_deleted_photo_is_given_up_and_a_newer_orthanc_retries_on_its_heartbeat(tmp_path):
    with Orthanc(tmp_path, ExecuteLuaEnabled=True) as orthanc:

        def beat():
            return orthanc.client.post("/tools/execute-script", content="OnHeartBeat()").raise_for_status()

        beat()
        orthanc.storescu([photo()])
        orthanc.client.delete(f"/instances/{eventually(orthanc.waiting)[0]}").raise_for_status()
        orthanc.storescu([photo(picture=jpeg(0, (64, 48))), photo()])
        with running_listener(orthanc.port, orthanc.listener_port) as listener:
            eventually(lambda: beat() and orthanc.instances() == 5 and not orthanc.waiting())
            assert sorted(outcomes(listener)) == ["ok", "too_small"]


def test_an_archive_that_forwards_everything_makes_no_loop(tmp_path):
    (script := tmp_path / "all.lua").write_text("function OnStoredInstance(id) SendToModality(id, 'lesionseg') end")
    with (
        Orthanc(tmp_path, LuaScripts=[str(script)], DicomAssociationCloseDelay=0) as orthanc,
        running_listener(orthanc.port, orthanc.listener_port) as listener,
    ):
        orthanc.storescu([photo()])
        eventually(lambda: len(listener.audit()) >= 4)
        eventually(lambda: {job["State"] for job in orthanc.get("/jobs?expand")} == {"Success"})
        assert sorted(outcomes(listener)) == ["ok", *["own_result"] * 3] and orthanc.instances() == 4


def test_the_docs_show_the_shipped_configuration():
    assert (SHIPPED / "lesionseg.json").read_text() in (ROOT / "docs/listener.md").read_text()

"""What becomes of one instance that was sent, and the status that says so."""

import textwrap

from pydicom import Dataset

from lesionseg.engine import Engine, Job
from lesionseg.listener.archive import Archive
from lesionseg.listener.settings import ListenerSettings
from lesionseg.options import Options
from lesionseg.reading.dicom import read_dataset
from lesionseg.runtime.budget import NeverFits
from lesionseg.writing.dicom import is_our_result, results

# PS3.4 B.2.3: A7xx is "out of resources", which senders try again; Cxxx is "cannot understand", which they do not.
SUCCESS, BAD_PHOTO = 0x0000, 0xC000
_STATUSES = {
    **dict.fromkeys(("overloaded", "out_of_memory", "shutting_down", "disconnected", "upload_timeout"), 0xA700),
    "archive_unreachable": 0xA701,
    "archive_refused": 0xA702,
    "internal_error": 0x0110,
    "unauthorized": 0x0124,
}
_COMMENT_CHARACTERS = 64  # of the value representation LO


def refused(job: Job, error: BaseException) -> Dataset:
    """The status for `error`, which goes in the job's audit line too."""
    refusal, status = job.refusal(error), Dataset()
    number = BAD_PHOTO if isinstance(refusal, NeverFits) else _STATUSES.get(refusal.code, BAD_PHOTO)
    status.Status = job.record.status = number
    status.ErrorComment = textwrap.shorten(f"{refusal.code}: {refusal}", _COMMENT_CHARACTERS, placeholder="...")
    return status


class Storing:
    def __init__(self, settings: ListenerSettings) -> None:
        self._archive = Archive(settings)
        self.engine = Engine(settings)
        self._model = self.engine.model(None, settings.model)
        self._options = Options.checked(scale="ruler", style=settings.style)

    def take(self, job: Job, file: bytes) -> None:
        """Returns when the archive has the photo's results. Our own results take no place in the queue."""
        if is_our_result(read_dataset(file, job.reserve)):
            job.record.outcome = "own_result"
            return

        def work() -> list[Dataset]:
            finding = job.segment(file, self._model, self._options)
            job.reserve_for(finding, "dicom-seg", "dicom-sc")
            written = results(finding)
            job.record.watch.lap("writing")
            return written

        written = job.submit(work).result()
        job.keep_only(len(file) + sum(len(result.get("PixelData", b"")) for result in written))
        self._archive.store(written)
        job.record.watch.lap("archive")

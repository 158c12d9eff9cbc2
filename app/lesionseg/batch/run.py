"""A folder run."""

import sys
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from lesionseg.analysis.finding import Finding
from lesionseg.analysis.measurements import Measurements
from lesionseg.batch import journal
from lesionseg.batch.manifest import RESULTS, claim
from lesionseg.batch.plan import Job, in_shard, plan
from lesionseg.errors import LesionsegError
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.pipeline import segment_photo
from lesionseg.reading import read_photo
from lesionseg.reading.photo_files import OVERLAY_ENDING
from lesionseg.runtime.files import write_whole
from lesionseg.runtime.parallel import in_parallel
from lesionseg.writing.formats import encode
from lesionseg.writing.tables import write_table

COLUMNS = (
    *("file", "mask", "error_code", "error", "method", "model", "width", "height"),
    *("confidence", "needs_review", "warnings"),
    *Measurements(area_px=0, perimeter_px=0, max_diameter_px=0, min_diameter_px=0).flat(),
)


@dataclass
class Tally:
    done: int = 0
    done_before: int = 0
    flagged: int = 0
    failed: int = 0


def _stamp(job: Job) -> str:
    """Changes when the photo does. Whole seconds, since copies between file systems keep no more."""
    try:
        status = job.source.stat()
    except OSError:
        return ""
    return f"{status.st_size}-{int(status.st_mtime)}"


def _row(finding: Finding) -> journal.Row:
    return {
        "method": finding.provenance.method,
        "model": finding.provenance.model and finding.provenance.model.name,
        "width": finding.photo.size[0],
        "height": finding.photo.size[1],
        "confidence": finding.confidence,
        "needs_review": finding.needs_review,
        "warnings": " ".join(warning.code for warning in finding.warnings),
        **finding.measurements.flat(),
    }


def _keep(path: Path, data: bytes) -> None:
    """A file that a killed run left is the same to the byte. Any other may be an expert's or another photo's."""
    if not path.exists():
        write_whole(path, data)
    elif path.read_bytes() != data:
        message = f"{path.name} is already there and differs, so it is left alone. Remove it, or name another --out."
        raise LesionsegError("would_overwrite", message)


@dataclass(frozen=True)
class FolderRun:
    out: Path
    model: Model
    options: Options
    overlays: bool

    def _overlay_path(self, stem: str) -> Path:
        return self.out / f"{stem}{OVERLAY_ENDING}.png"

    def _is_done(self, job: Job, entry: journal.Entry | None) -> bool:
        if entry is None or entry.stem is None or entry.stamp != _stamp(job):
            return False
        has_overlay = not self.overlays or self._overlay_path(entry.stem).exists()
        return has_overlay and journal.mask_path(self.out, entry.stem).exists()

    def _work(self, job: Job) -> journal.Row:
        row = {"file": job.name, "stamp": _stamp(job), "stem": None}
        try:
            finding = segment_photo(read_photo(job.source), self.model, self.options)
            mask = journal.mask_path(self.out, job.stem)
            _keep(mask, encode(finding, "mask"))
            if self.overlays:
                _keep(self._overlay_path(job.stem), encode(finding, "overlay"))
        except LesionsegError as error:
            return row | {"error_code": error.code, "error": error.message}
        except Exception as error:  # whatever one file does, the other 99,999 go on
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            return row | {
                "error_code": "file_error",
                "error": f"The photo could not be read or its mask written: {cause}.",
            }
        return row | {"stem": job.stem, "mask": mask.relative_to(self.out).as_posix()} | _row(finding)

    def _left_to_do(self, jobs: list[Job]) -> list[Job]:
        """A photo keeps the name that its mask was first given, even if a namesake has come since."""
        entries = journal.index(self.out)
        left = ((job, entry) for job in jobs if not self._is_done(job, entry := entries.get(job.name)))
        return [job._replace(stem=entry.stem) if entry and entry.stem else job for job, entry in left]

    def run(self, paths: list[Path], shard: tuple[int, int], threads: int) -> Tally:
        jobs = [job for job in plan(paths, self.out) if in_shard(job, *shard)]
        with journal.folder_lock(self.out):
            claim(self.out, self.model, self.options)
        with journal.appending(self.out, shard) as record:
            left = self._left_to_do(jobs)
            tally = Tally(done_before=len(jobs) - len(left))
            try:
                for row in in_parallel(self._work, left, threads, "Segmenting"):
                    journal.append(record, row)
                    if row["stem"] is None:
                        tally.failed += 1
                        tqdm.write(f"{row['file']!r}: {row['error']}", sys.stderr)
                    else:
                        tally.done += 1
                        tally.flagged += row["needs_review"]
            finally:
                with journal.folder_lock(self.out):
                    write_table(self.out / RESULTS, COLUMNS, journal.rows(self.out))
        return tally

"""Brings one photo's row and files up to date with the photo and the mask that are there now."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, cast

import numpy as np

from lesionseg.analysis.finding import Finding, Provenance
from lesionseg.batch import format1, journal
from lesionseg.batch.journal import Record, Row, Seen, checksum, look
from lesionseg.batch.outputs import PIECES, Shelf, content, mask_is_as_recorded, path_of
from lesionseg.batch.plan import Job
from lesionseg.errors import LesionsegError
from lesionseg.imaging.border import Border
from lesionseg.methods.models import Model, find_folder, load_model
from lesionseg.options import Format, MeasureOptions, Method, Options, PictureOptions, ScaleOptions
from lesionseg.pipeline import measure_photo, segment_photo
from lesionseg.reading import Photo, read_mask, read_photo
from lesionseg.reading.photo import STANDARD_SHORTER_SIDE_PX
from lesionseg.runtime.files import write_whole
from lesionseg.writing import coco
from lesionseg.writing.formats import encode
from lesionseg.writing.origin import as_stated
from lesionseg.writing.reply import Reply
from lesionseg.writing.sheets import tile_jpeg
from lesionseg.writing.tables import row_of

_DOES_NOT_APPLY = ("no_lesion", "not_dicom")


class Outcome(NamedTuple):
    file: str
    state: Literal["done", "done_before", "failed", "refused"]  # a refusal leaves the row of that name as it was
    row: Row  # empty if it was done before
    unwritten: tuple[str, ...] = ()  # the formats that do not apply to this photo


def _error_row(error: Exception) -> Row:
    if isinstance(error, LesionsegError):
        return {"error_code": error.code, "error": error.message}
    cause = error.strerror if isinstance(error, OSError) else type(error).__name__
    return {"error_code": "file_error", "error": f"The photo could not be read or its files written: {cause}."}


def _shipped(method: Method | None, name: str) -> Model:
    return load_model(find_folder(method, name))


def _measured(photo: Photo, border: Border, options: Options, origin: Provenance | bytes) -> Finding:
    """`origin` is that of the border which this one corrects, or else the mask's file, which may state its own."""
    values = options.model_dump(include=set(ScaleOptions.model_fields))
    if isinstance(origin, Provenance) and origin.model:
        values |= {"provenance": "corrected", "method": origin.method, "style": origin.style}
        values |= {"model": origin.model.name, "model_sha256": origin.model.sha256, "threshold": origin.threshold}
    return measure_photo(photo, border, as_stated(MeasureOptions.checked(**values), origin, border), _shipped)


def _encoded(finding: Finding, reply: Reply, format: str, picture: PictureOptions) -> bytes:
    """Empty for a crop of no lesion, or a DICOM result of a photo that is not DICOM."""
    if format == "mask":
        return reply.png
    if format == "coco":
        return json.dumps(coco.annotation(finding)).encode()
    if format == "contact-sheet":
        return tile_jpeg(finding)
    try:
        return encode(finding, cast(Format, format), picture)
    except LesionsegError as error:
        if error.code in _DOES_NOT_APPLY:
            return b""
        raise


@dataclass(frozen=True)
class Request:
    """What a run asks of every photo."""

    out: Path
    model: Model | None  # None where the masks are given
    options: Options
    formats: frozenset[str]
    picture: PictureOptions

    @property
    def draws_pictures(self) -> bool:
        return any(format.startswith(("overlay", "crop", "dicom-sc")) for format in self.formats)


class Update:
    """`record` is at each step what the journal must say if the next one fails."""

    def __init__(self, request: Request, job: Job, record: Record | None, shelf: Shelf, lines: BinaryIO) -> None:
        self.request, self.job, self.shelf, self.lines = request, job, shelf, lines
        self.record = replace(record, stem=job.stem) if record else Record(job.file, job.stem, Seen(job.photo))
        self.data = cache(job.photo.read_bytes)
        self.findings: dict[Options, Finding] = {}

    def run(self) -> Outcome:
        try:
            return self._run()
        except Exception as error:  # whatever one file does, the other 99,999 go on
            self._record(replace(self.record, failed=True), row := _error_row(error))
            return Outcome(self.job.file, "failed", row)

    def _run(self) -> Outcome:
        job, formats = self.job, self.request.formats
        photo = look(job.photo, self.record.photo, self.data)
        if (first := self.record.photo) and first.sha256 not in ("", photo.sha256) and first.is_still_at(first.entry):
            message = f"The results are of another photo of that name, in {first.entry.container}. Name another --out."
            return Outcome(job.file, "refused", _error_row(LesionsegError("would_overwrite", message)))
        if migrating := format1.is_unchecked(self.record):
            plain = self.request.options.model_copy(update={"at": None, "points": ()})
            self.record = format1.checked(self.request.out, self.record, photo, self._find(plain))
        wanted = formats | {format for format in self.record.files if self._has(format)}
        if self.record.photo_sha256 != photo.sha256:
            self._clear(self.record.files)
            self.record = Record(job.file, job.stem, photo, revision=self.record.revision)
        was = self.record
        given = look(job.mask, was.given_mask) if job.mask else None
        now = replace(was, photo=photo, given_mask=given, asked=self._asked(), failed=False)
        holds = (
            was.line is not None
            and not was.failed
            and now.asked == was.asked
            and (given and given.sha256) == (was.given_mask and was.given_mask.sha256)
            and mask_is_as_recorded(self.request.out, was)
        )
        if not holds or migrating or not all(map(self._has, formats)):
            return self._write(now, wanted, holds)
        if now != was:
            self._record(now, was.row())
        return Outcome(job.file, "done_before", {})

    def _path(self, format: str) -> Path:
        return path_of(self.request.out, self.job.stem, format)

    def _has(self, format: str) -> bool:
        sha256 = self.record.files.get(format)
        return sha256 is not None and (not sha256 or self._path(format).exists())

    def _clear(self, formats: Iterable[str]) -> None:
        for format in formats:
            self.shelf.clear(self.record, format)

    def _record(self, record: Record, row: Row) -> None:
        self.record = replace(record, revision=max(self.record.revision, 0) + 1)
        journal.append(self.lines, self.record, row)

    def _asked(self) -> dict[str, Any]:
        """A photo's own scale, points and picture options hold until it is given others."""
        request, asked = self.request, dict(self.record.asked)
        asked |= request.options.model_dump(mode="json", include={"at", "points"}, exclude_defaults=True)
        asked |= self.job.scale
        if any(format.startswith(("overlay", "crop")) for format in request.formats):
            asked["picture"] = request.picture.model_dump(exclude_defaults=True)
        return {name: value for name, value in asked.items() if value}

    def _find(self, options: Options) -> Finding:
        if options not in self.findings:
            model, decodes_again = self.request.model, options.scale or options.at or self.request.draws_pictures
            side = model.card.working_px if model else STANDARD_SHORTER_SIDE_PX
            photo = read_photo(self.data(), shorter_side=side, keep=bool(decodes_again))
            if model:
                self.findings[options] = segment_photo(photo, model, options)
            elif self.job.mask:
                mask = self.job.mask.read_bytes()
                self.findings[options] = _measured(photo, Border.of_mask(read_mask(mask, photo)), options, mask)
        return self.findings[options]

    def _persons_mask(self, there: bytes | None) -> bytes | None:
        record = self.record
        if "mask" in record.files:
            return there if there and (record.corrected or checksum(there) != record.files["mask"]) else None
        if there is None:
            return self.shelf.correction(record.photo_sha256)
        renamed_together = record.photo_sha256 in self.shelf.moved
        return there if renamed_together or there == self.shelf.correction(record.photo_sha256) else None

    def _settled(self, options: Options) -> tuple[Finding, Reply, bytes | None]:
        """The border that holds and, if a mask that we did not just draw gives it, that mask's file."""
        finding = self._find(options)
        reply = Reply.of(finding)
        there = None if self.job.mask else content(self._path("mask"))
        persons = None if self.job.mask else self._persons_mask(there)
        mask = persons or (there if "mask" in self.record.files else None)
        if mask is None or mask == reply.png:
            return finding, reply, mask
        pixels = read_mask(mask, finding.photo, ours=persons is None)
        if np.array_equal(pixels, finding.mask > 0):  # only saved again
            return finding, reply, mask
        if persons is None:
            return finding, reply, None
        finding = _measured(finding.photo, Border.of_mask(pixels), options, finding.provenance)
        return finding, Reply.of(finding), mask

    def _write(self, now: Record, wanted: frozenset[str], holds: bool) -> Outcome:
        asked, had = dict(now.asked), self.record.files
        picture = PictureOptions.checked(**asked.pop("picture", {}))
        options = Options.checked(**self.request.options.model_dump() | asked)
        finding, reply, mask = self._settled(options)
        holds = holds and (mask is not None or "mask" not in had)
        sums = {format: had[format] for format in had if holds and self._has(format)}
        files = {format: _encoded(finding, reply, format, picture) for format in wanted - sums.keys() - {"mask"}}
        if mask or "mask" in wanted:
            files = {"mask": mask or reply.png} | files
        sums |= {format: checksum(data) if data else "" for format, data in files.items()}
        for format, data in list(files.items()):
            if (there := content(self._path(format))) == data or not (data or there):
                del files[format]
            elif there is not None and data and format not in had and format not in PIECES:
                message = f"{self._path(format).name} is already there and differs, so it is left alone."
                raise LesionsegError("would_overwrite", f"{message} Remove it, or name another --out.")
        self._clear(files.keys() & had.keys())
        row = row_of(reply)
        self._record(replace(now, files=sums, corrected=finding is not self._find(options)), row)
        for format, data in files.items():
            if data:
                write_whole(self._path(format), data)
        unwritten = tuple(format for format in self.request.formats if not sums[format])
        return Outcome(self.job.file, "done_before" if holds and not files else "done", row, unwritten)

"""What the Python interface returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from lesionseg.analysis.change.outcome import Comparison
from lesionseg.analysis.finding import Finding
from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Floats, Mask
from lesionseg.options import PictureOptions
from lesionseg.reading.photo_files import image_ids
from lesionseg.writing.comparison import ComparisonReply
from lesionseg.writing.comparison_picture import encode_comparison
from lesionseg.writing.overlay import overlay
from lesionseg.writing.png import picture_png
from lesionseg.writing.reply import Reply
from lesionseg.writing.tables import row_of

_NOTEBOOK_LONGER_SIDE_PX = 640


def path_of(source: object) -> str | None:
    return Path(source).as_posix() if isinstance(source, str | os.PathLike) else None


@dataclass(frozen=True)
class Result(Reply):
    """A border, its measurements and where it came from, under the names of the service's reply.

    Attributes:
        finding: The photo and the lesion map behind it. None if the result was read back from JSON.
        file: The photo's path, if it was given by one.
        name: The photo's `image` in tables: its bare name, or more where it has namesakes.
    """

    finding: Finding | None = field(default=None, compare=False, repr=False)
    file: str | None = field(default=None, compare=False)
    name: str | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, finding: Finding, source: object = None) -> Self:
        file = path_of(source)
        return cls(**vars(Reply.of(finding)), finding=finding, file=file, name=file and image_ids([file])[0])

    @property
    def mask(self) -> Mask:
        """uint8 (height, width): 255 lesion, 0 skin."""
        return self.finding.mask if self.finding else super().mask

    @property
    def lesion_map(self) -> Floats | None:
        """float32 (height, width), from 0 to 1: what the model gave before the cut. None for a measured border."""
        if self.finding is None or self.finding.lesion_map is None:
            return None
        return cv2.resize(self.finding.lesion_map.astype(np.float32), self.finding.photo.size)

    def row(self) -> dict[str, Any]:
        """One plain value a name, as in results.csv, so that a list of rows makes a `pandas.DataFrame`."""
        return {"file": self.file, "image": self.name} | row_of(self)

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        if self.finding is None:
            return None
        pixels = self.finding.photo.larger(_NOTEBOOK_LONGER_SIDE_PX)
        return picture_png(overlay(pixels, self.finding, PictureOptions(caption=True)))


@dataclass(frozen=True)
class Failure:
    """What `segment_many` gives with `keep_going`, in place of the result of a photo that cannot be read."""

    file: str | None
    name: str | None
    error: LesionsegError

    def row(self) -> dict[str, Any]:
        """As in results.csv."""
        return {"file": self.file, "image": self.name, "error_code": self.error.code, "error": self.error.message}


@dataclass(frozen=True)
class Evaluation:
    """Scores against experts' masks.

    Attributes:
        summary: The means over all photos, as in summary.json.
        groups: The same for each group of photos, by the group's name.
        rows: One for each photo, as in scores.csv.
    """

    summary: dict[str, float | None]
    groups: dict[str, dict[str, float | None]] = field(repr=False)
    rows: list[dict[str, Any]] = field(repr=False)


@dataclass(frozen=True)
class ComparisonResult(ComparisonReply):
    """The service's reply, with the comparison that it was written from."""

    before: Result
    after: Result
    comparison: Comparison = field(compare=False, repr=False)

    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        return encode_comparison(self.comparison, "overlay")

"""Photos with their experts' masks: in any folder or zip archive, or in the official splits of an ISIC challenge."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.metadata import Metadata, describe
from lesionseg.imaging.arrays import Mask
from lesionseg.reading import Photo, read_mask, read_photo
from lesionseg.reading.choosing import Choice, chosen, paired, with_masks
from lesionseg.reading.pairing import Pairing, Picture
from lesionseg.reading.photo import STANDARD_SHORTER_SIDE_PX
from lesionseg.reading.photo_files import Entry, image_ids

Split = Literal["training", "validation", "test"]

_SPLIT_PATTERNS: dict[Split, str] = {"training": "Training", "validation": "Validation", "test": "Test*"}


@dataclass(frozen=True)
class Pair:
    name: str  # the `image` of scores.csv and results.csv
    photo: Entry
    mask: Entry
    file: str = ""  # the photo's path in the data set
    group: str = ""  # shared by photos of one lesion or patient; by default the photo's own name
    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)  # of the columns to group scores by

    def __post_init__(self) -> None:
        object.__setattr__(self, "group", self.group or self.name)

    def read(self, shorter_side: int = STANDARD_SHORTER_SIDE_PX) -> tuple[Photo, Mask]:
        try:
            photo = read_photo(self.photo.read_bytes(), shorter_side=shorter_side)
            return photo, read_mask(self.mask.read_bytes(), photo)
        except (LesionsegError, OSError) as error:
            raise LesionsegError(getattr(error, "code", "file_error"), f"{self.name}: {error}") from error


def _official(root: Path, split: Split, *endings: str) -> Path | None:
    names = (f"{start}_{_SPLIT_PATTERNS[split]}_{end}" for start in ("ISIC*", "ISBI2016*Part1") for end in endings)
    patterns = [name + zipped for name in names for zipped in ("", ".zip")]
    return next((path for pattern in patterns for path in sorted(root.glob(pattern))), None)


@dataclass(frozen=True)
class Dataset:
    data: Path
    masks: Path | None = None
    choice: Choice = field(default_factory=Choice)
    metadata: Metadata = field(default_factory=Metadata)

    def official_splits(self) -> list[Split]:
        """Those of ISIC 2016, 2017 or 2018 that the folder holds."""
        return [s for s in get_args(Split) if self.masks is None and _official(self.data, s, "Data", "Input")]

    def _part(self, split: Split | None) -> tuple[list[Picture], Pairing]:
        if split is None:
            return paired(self.data, self.masks)
        folder = _official(self.data, split, "Data", "Input")
        masks = _official(self.data, split, "Part1_GroundTruth", "GroundTruth")
        if folder is None or masks is None:
            raise LesionsegError("missing_mask", f"{self.data} holds the {split} photos but not their GroundTruth.")
        photos, pairing = paired(folder, masks)
        top = folder.name.removesuffix(".zip")
        return [Picture(f"{top}/{file}", entry) for file, entry in photos], Pairing(
            {f"{top}/{file}": mask for file, mask in pairing.masks.items()},
            {f"{top}/{file}": doubt for file, doubt in pairing.doubts.items()},
        )

    def pairs(self, *splits: Split | None) -> list[list[Pair]]:
        """The chosen pairs of each official split, where None stands for all of the folder."""
        parts, pairing, names = [], Pairing({}, {}), dict[str, str]()
        for photos, part in map(self._part, splits):
            parts.append(photos)
            pairing = Pairing(pairing.masks | part.masks, pairing.doubts | part.doubts)
            files = [photo.file for photo in photos]
            names.update(zip(files, image_ids(files), strict=True))
        every = [photo for photos in parts for photo in photos]
        wanted = with_masks(chosen(every, self.choice), pairing, self.choice)
        described = describe(every, wanted, self.metadata)
        pairs = {
            file: Pair(
                names[file],
                entry,
                pairing.masks[file].entry,
                file,
                names[described.kin.get(file, file)],
                described.values.get(file, {}),
            )
            for file, entry in wanted
        }
        return [[pairs[photo.file] for photo in photos if photo.file in pairs] for photos in parts]


def find_pairs(photos: Path, masks: Path | None = None) -> list[Pair]:
    return Dataset(photos, masks).pairs(None)[0]

"""Which photos are trained on and which decide choices."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast, get_args

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair, Split, find_pairs, isic_split

SET_ASIDE_SHARE = 0.15  # 300 of ISIC 2017's training photos
# Training and validation photos of ISIC 2017 that appear again, under another id, in another split.
REPEATED_PICTURES = frozenset({"ISIC_0012127", "ISIC_0012175", "ISIC_0012221", "ISIC_0012271", "ISIC_0012970"})
# Training photos that show the same lesion as a validation or test photo.
REPEATED_LESIONS = frozenset(f"ISIC_00{number}" for number in (12930, 13492, 13498, 13626, 13969, 14171, 14187))


@dataclass(frozen=True)
class Splits:
    training: list[Pair]
    development: list[Pair]
    validation: list[Pair] = field(default_factory=list)  # the part of `development` that is a separate collection


def without_repeats(pairs: list[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.name not in REPEATED_PICTURES | REPEATED_LESIONS]


def split(data: Path, masks: Path | None = None) -> Splits:
    """Set aside the photos whose names hash lowest, and add ISIC's validation split where `data` holds it."""
    official = isic_split(data, "training") if masks is None else None
    pairs = without_repeats(official or find_pairs(data, masks))
    if len(pairs) < 2:
        raise LesionsegError("bad_dataset", "Training needs at least two photos, since some are set aside.")
    pairs.sort(key=lambda pair: hashlib.sha256(pair.name.encode()).digest())
    count = max(1, round(SET_ASIDE_SHARE * len(pairs)))
    validation = without_repeats(isic_split(data, "validation") or []) if official else []
    return Splits(training=pairs[count:], development=pairs[:count] + validation, validation=validation)


def chosen_pairs(data: Path, masks: Path | None, name: str | None, default: Split) -> tuple[str, list[Pair]]:
    """The name and the photos of a split. With none named: `default` of an ISIC folder, else all of `data`."""
    if name == "development":
        return name, split(data, masks).development
    wanted = cast(Split, name or default)
    if masks is None and (official := isic_split(data, wanted)):
        return wanted, official
    if name or (masks is None and any(isic_split(data, other) for other in get_args(Split))):
        raise LesionsegError("bad_dataset", f"{data} holds no ISIC {wanted} split. Choose another with --split.")
    return data.resolve().stem, find_pairs(data, masks)

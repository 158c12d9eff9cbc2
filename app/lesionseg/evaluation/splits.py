"""Which photos are trained on and which decide choices."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Dataset, Pair, Split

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


def _groups(pairs: list[Pair]) -> list[list[Pair]]:
    """Each lesion's or patient's photos, in the order of their groups' hashes."""
    groups: dict[str, list[Pair]] = defaultdict(list)
    for pair in pairs:
        groups[pair.group].append(pair)
    order = sorted(groups, key=lambda group: hashlib.sha256(group.encode(errors="surrogateescape")).digest())
    return [groups[group] for group in order]


def folds(pairs: list[Pair], count: int) -> list[list[Pair]]:
    """At most `count` parts of about one size, for cross-validation. No group is in two."""
    parts: list[list[Pair]] = [[] for _ in range(count)]
    for group in sorted(_groups(pairs), key=len, reverse=True):
        min(parts, key=len).extend(group)
    return [part for part in parts if part]


def _dataset(data: Dataset | Path, masks: Path | None) -> Dataset:
    return data if isinstance(data, Dataset) else Dataset(data, masks)


def split(data: Dataset | Path, masks: Path | None = None) -> Splits:
    """Set aside the groups whose names hash lowest, and add ISIC's validation split where the data hold it."""
    dataset = _dataset(data, masks)
    official: list[Split | None] = [name for name in dataset.official_splits() if name != "test"]
    pairs, *rest = map(without_repeats, dataset.pairs(*official or [None]))
    validation = rest[0] if rest else []
    validating = {pair.group for pair in validation if dataset.metadata.table}
    count = max(1, round(SET_ASIDE_SHARE * len(pairs)))
    groups, training, aside = _groups(pairs), list[Pair](), list[Pair]()
    for group in groups:
        fits = len(aside) < count and len(aside) + len(group) <= 2 * count
        (aside if fits or group[0].group in validating else training).extend(group)
    if not aside and groups:  # every group is large
        aside = min(groups, key=len)
        training = [pair for pair in training if pair.group != aside[0].group]
    if not training:
        message = "Training needs photos of at least two lesions or patients, since some are set aside."
        raise LesionsegError("bad_dataset", message)
    return Splits(training=training, development=aside + validation, validation=validation)


def chosen_pairs(data: Dataset | Path, masks: Path | None, name: str | None, default: Split) -> tuple[str, list[Pair]]:
    """The name and the photos of a split. With none named: all of the data or, of ISIC's splits, `default` first."""
    dataset = _dataset(data, masks)
    official = dataset.official_splits()
    if name == "development":
        return name, split(dataset).development
    if name and name not in official:
        raise LesionsegError("bad_dataset", f"{dataset.data} holds no ISIC {name} split. Choose another with --split.")
    if not official:
        return dataset.data.resolve().stem, dataset.pairs(None)[0]
    wanted = min(official, key=[name, default, "validation", "training", "test"].index)
    return wanted, dataset.pairs(wanted)[0]

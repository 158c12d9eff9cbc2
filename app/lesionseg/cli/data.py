"""From the options of `arguments.add_data` to photos with their masks."""

from argparse import Namespace

from lesionseg.evaluation.datasets import Dataset, Pair, Split
from lesionseg.evaluation.metadata import Metadata
from lesionseg.evaluation.splits import Splits, chosen_pairs, split
from lesionseg.reading.choosing import Choice


def _dataset(arguments: Namespace) -> Dataset:
    metadata = Metadata(arguments.metadata, vars(arguments).get("group_by", ()), arguments.keep_together)
    return Dataset(arguments.data, arguments.masks, Choice(arguments.only, arguments.skip_missing), metadata)


def pairs_of(arguments: Namespace, default: Split) -> tuple[str, list[Pair]]:
    """The name of the photos, and their pairs. `default` is the split to take from an ISIC folder."""
    name, pairs = chosen_pairs(_dataset(arguments), None, vars(arguments).get("split"), default)
    return f"{name} ({arguments.only.name})" if arguments.only else name, pairs


def splits_of(arguments: Namespace) -> Splits:
    return split(_dataset(arguments))

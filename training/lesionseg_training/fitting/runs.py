"""run.json: what a folder of checkpoints or scores was made from."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.imaging.arrays import Pixels
from lesionseg.runtime.files import write_whole
from lesionseg_training.data.examples import Example

RUN_FILE = "run.json"


def fingerprint(arrays: Iterable[Pixels], photos: int) -> dict[str, Any]:
    """Says which photos and masks they were, by their content and without naming any."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(array.tobytes())
    return {"photos": photos, "sha256": digest.hexdigest()}


def fingerprint_of(examples: Sequence[Example]) -> dict[str, Any]:
    return fingerprint((array for example in examples for array in (example.pixels, example.target)), len(examples))


def claim_run(run: Path, plan: dict[str, Any]) -> None:
    """A folder is resumed only by the run that made it."""
    if not (run / RUN_FILE).exists():
        write_whole(run / RUN_FILE, json.dumps(plan, indent=2).encode())
    elif json.loads((run / RUN_FILE).read_bytes()) != plan:
        raise LesionsegError(
            "folder_in_use", f"{run} holds a run with other photos, masks or settings. Name another --run."
        )

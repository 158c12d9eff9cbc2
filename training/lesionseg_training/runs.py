"""run.json: what a folder of checkpoints or scores was made from."""

import hashlib
import json
from pathlib import Path
from typing import Any

from lesionseg.errors import LesionsegError
from lesionseg.evaluation.datasets import Pair
from lesionseg.runtime.files import write_whole

RUN_FILE = "run.json"


def fingerprint(pairs: list[Pair]) -> dict[str, Any]:
    """Says which photos they were without naming any."""
    names = "\n".join(pair.name for pair in pairs).encode(errors="replace")
    return {"photos": len(pairs), "names_sha256": hashlib.sha256(names).hexdigest()}


def claim_run(run: Path, plan: dict[str, Any]) -> None:
    """A folder is resumed only by the run that made it."""
    if not (run / RUN_FILE).exists():
        write_whole(run / RUN_FILE, json.dumps(plan, indent=2).encode())
    elif json.loads((run / RUN_FILE).read_bytes()) != plan:
        raise LesionsegError("folder_in_use", f"{run} holds a run with other data or settings. Name another folder.")

"""manifest.json: what made the results in a folder. It keeps other models' results out."""

import json
import platform
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lesionseg import __version__
from lesionseg.errors import LesionsegError
from lesionseg.methods.models import Model
from lesionseg.options import Options
from lesionseg.runtime.files import write_whole

FORMAT_VERSION = 1
MANIFEST, RESULTS = "manifest.json", "results.csv"
_LIBRARIES = ("numpy", "onnxruntime", "pillow", "scikit-fuzzy", "scipy")


def _deciding(manifest: dict[str, Any]) -> dict[str, Any]:
    return {
        "format version": manifest["format_version"],
        "lesionseg version": manifest["versions"]["lesionseg"],
        "method": manifest["method"],
        "model": manifest["model"],
        **manifest["settings"],
    }


def claim(out: Path, model: Model, options: Options) -> None:
    """Write the manifest, or check that the one in `out` describes this very run."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"lesionseg": __version__, "python": platform.python_version()}
        | {n: version(n) for n in _LIBRARIES},
        "method": model.card.method,
        "model": {"name": model.name, "sha256": model.sha256, "card": model.card.behaviour()},
        "settings": {"threshold": options.threshold or model.card.threshold, "mm_per_pixel": options.mm_per_pixel},
    }
    foreign = LesionsegError(
        "folder_in_use", f"{out} holds a {RESULTS} or {MANIFEST} that is not this program's. Name another --out."
    )
    if not (out / MANIFEST).exists():
        if (out / RESULTS).exists():
            raise foreign
        write_whole(out / MANIFEST, json.dumps(manifest, indent=2).encode())
        return
    try:
        earlier = _deciding(json.loads((out / MANIFEST).read_bytes()))
    except (ValueError, KeyError, TypeError):
        raise foreign from None
    if changed := [name for name, value in _deciding(manifest).items() if earlier.get(name) != value]:
        raise LesionsegError(
            "folder_in_use",
            f"The results in {out} were made with another {' and '.join(changed)} (see its {MANIFEST}). "
            "They are never mixed or overwritten: name another --out.",
        )

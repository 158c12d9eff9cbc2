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

FORMAT_VERSION = 2
MANIFEST, RESULTS = "manifest.json", "results.csv"
_LIBRARIES = ("numpy", "onnxruntime", "pillow", "scipy")


def _described(model: Model | None, options: Options) -> dict[str, Any]:
    settings = {"mm_per_pixel": options.mm_per_pixel, "scale": options.scale}
    if model is None:
        return {"method": None, "model": None, "settings": settings}
    return {
        "method": model.card.method,
        "model": {"name": model.name, "sha256": model.sha256, "card": model.card.behaviour()},
        "settings": {"threshold": options.threshold or model.card.threshold, "style": options.style or model.card.style}
        | settings,
    }


def _differences(earlier: dict[str, Any], now: dict[str, Any], model: Model | None) -> list[str]:
    if earlier["model"] is None or model is None:
        if (earlier["model"] is None) != (model is None):
            return ["command"]
    elif earlier["format_version"] == 1:
        if not model.is_named_by(earlier["model"]):
            return ["model"]
    elif earlier["model"]["sha256"] != model.sha256:
        return ["model"]
    settings = {"style": "balanced", "scale": None} | earlier["settings"]  # format 1 had neither
    return [name for name, value in now["settings"].items() if settings[name] != value]


def claim(out: Path, model: Model | None, options: Options) -> None:
    """Write the manifest, or check that the one in `out` describes this very run. Without a model, masks are given."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"lesionseg": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        **_described(model, options),
    }
    foreign = LesionsegError(
        "folder_in_use", f"{out} holds a {RESULTS} or {MANIFEST} that is not this program's. Name another --out."
    )
    if (out / MANIFEST).exists():
        try:
            earlier = json.loads((out / MANIFEST).read_bytes())
            if earlier["format_version"] > FORMAT_VERSION:
                raise LesionsegError("folder_in_use", f"The results in {out} are a later version's. Update lesionseg.")
            changed, manifest["started"] = _differences(earlier, manifest, model), earlier["started"]
        except (ValueError, KeyError, TypeError):
            raise foreign from None
        if changed:
            advice = "give that model's folder as --model, or " * (changed == ["model"])
            raise LesionsegError(
                "folder_in_use",
                f"The results in {out} were made with another {' and '.join(changed)} (see its {MANIFEST}). "
                f"They are never mixed or overwritten: {advice}name another --out.",
            )
        if earlier["format_version"] == FORMAT_VERSION:
            return
    elif (out / RESULTS).exists():
        raise foreign
    write_whole(out / MANIFEST, json.dumps(manifest, indent=2).encode())

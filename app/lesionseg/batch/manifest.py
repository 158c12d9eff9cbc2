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


def _other_model(earlier: dict[str, Any], model: Model) -> tuple[str, str]:
    method, name, release = earlier["method"], earlier["model"]["name"], earlier["versions"]["lesionseg"]
    if (method, name) != (model.card.method, model.name):
        return f"another model, {name}", f"give --method {method} and, as --model, {name} or the path of its folder"
    folder = "clustering" if (method, name) == ("clustering", "default") else name
    return (
        f"another model that was also called {name}",
        f"give that model's folder as --model (if it came with lesionseg {release}, that is models/{folder} of that "
        "release; see CHANGELOG.md)",
    )


def _difference(earlier: dict[str, Any], now: dict[str, Any], model: Model | None) -> tuple[str, str] | None:
    """What else the earlier results were made with, and how to ask for that again."""
    if (earlier["model"] is None) != (model is None):
        return "another command", f"run lesionseg {'measure' if model else 'segment'}"
    if model:
        was = earlier["model"]
        if not (model.is_named_by(was) if earlier["format_version"] == 1 else was["sha256"] == model.sha256):
            return _other_model(earlier, model)
    settings = {"style": "balanced", "scale": None} | earlier["settings"]  # format 1 had neither
    changed = [name for name, value in now["settings"].items() if settings[name] != value]
    flags = {f"--{name.replace('_', '-')}": settings[name] for name in changed}
    steps = (f"drop {flag}" if value is None else f"give {flag} {value}" for flag, value in flags.items())
    return (f"another {' and '.join(changed)}", " and ".join(steps)) if changed else None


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
            difference = _difference(earlier, manifest, model)
            manifest |= {name: earlier[name] for name in ("started", "versions")}
        except ValueError, KeyError, TypeError:
            raise foreign from None
        if difference:
            other, step = difference
            raise LesionsegError(
                "folder_in_use",
                f"The results in {out} were made with {other}, and results are never mixed or overwritten. "
                f"To go on with them, {step}. To start afresh, name another --out.",
            )
        if earlier["format_version"] == FORMAT_VERSION:
            return
    elif (out / RESULTS).exists():
        raise foreign
    write_whole(out / MANIFEST, json.dumps(manifest, indent=2).encode())

"""Finding and loading model folders."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from lesionseg.errors import LesionsegError, reasons
from lesionseg.imaging.arrays import Pixels
from lesionseg.methods import format1
from lesionseg.methods.cards import CARD_FILE, NETWORK_FILE, Card
from lesionseg.methods.prediction import Prediction
from lesionseg.options import Method
from lesionseg.reading.photo import Photo, working_size
from lesionseg.runtime.files import write_whole

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel, at the top of a checkout.
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"


@dataclass(frozen=True)
class Model:
    name: str
    card: Card
    predict: Callable[[Pixels], Prediction]  # of a photo whose shorter side is `card.working_px`

    @cached_property
    def sha256(self) -> str:
        """Of all that decides the model's results: the network, and the card's constants."""
        return hashlib.sha256(json.dumps(self.card.behaviour(), sort_keys=True).encode()).hexdigest()

    def is_named_by(self, entry: dict[str, Any]) -> bool:
        """Whether this is the `model` of a folder run's manifest of format 1, whose checksum covered less."""
        return format1.describes(entry["card"], self.card)

    def predict_for(self, photo: Photo) -> Prediction:
        pixels, wanted = photo.pixels, partial(working_size, shorter_side=self.card.working_px)
        return self.predict(pixels if pixels.shape[1::-1] == wanted(photo.size) else photo.decode(wanted).pixels)

    def with_card(self, **changes: Any) -> Model:
        """The same network with other constants for what follows it."""
        return replace(self, card=self.card.model_copy(update=changes))


def _damaged(folder: Path, cause: object) -> LesionsegError:
    return LesionsegError("bad_model", f"The model in {folder} cannot be used: {cause}. Restore the folder.")


def read_card(folder: Path) -> Card:
    try:
        return Card.model_validate(format1.upgraded(json.loads((folder / CARD_FILE).read_bytes())))
    except OSError as error:
        raise _damaged(folder, f"{CARD_FILE} cannot be read ({error.strerror})") from None
    except ValidationError as error:
        raise _damaged(folder, f"{CARD_FILE} is not valid ({reasons(error.errors())})") from None
    except ValueError as error:
        raise _damaged(folder, f"{CARD_FILE} is not JSON ({error})") from None


def write_card(folder: Path, card: Card) -> None:
    write_whole(folder / CARD_FILE, card.model_dump_json(indent=2, exclude_none=True).encode() + b"\n")


def name_of(folder: Path) -> str:
    """A model is named by its folder. Both methods have a `default`, so clustering's is in `clustering`."""
    return "default" if folder.name == "clustering" else folder.name


def model_folders(own: Path | None = None) -> dict[tuple[Method, str], Path]:
    """The shipped models and those in `own`, which replace shipped ones of the same name."""
    folders = sorted(card.parent for card in SHIPPED.glob(f"*/{CARD_FILE}"))
    if own is not None:
        if not own.is_dir():
            raise LesionsegError("bad_model", f"The models folder {own} does not exist.")
        if (own / CARD_FILE).exists():
            folders.append(own.resolve())
        else:
            folders += sorted({file.parent for name in (CARD_FILE, NETWORK_FILE) for file in own.glob(f"[!.]*/{name}")})
    return {(read_card(folder).method, name_of(folder)): folder for folder in folders}


def unknown_model(method: str, known: list[tuple[Method, str]]) -> LesionsegError:
    names = ", ".join(sorted(name for kind, name in known if kind == method))
    if not names:
        return LesionsegError("unknown_method", "There is no such method. Choose unet or clustering.")
    return LesionsegError("unknown_model", f"The method {method} has no such model. Choose one of: {names}.")


def find_folder(method: Method | None, model: str | Path, own: Path | None = None) -> Path:
    """The folder for a model's name, or for the path of a folder. Without a method, unet is looked in first."""
    if isinstance(model, str):
        folders = model_folders(own)
        for key in [(method, model)] if method else [("unet", model), ("clustering", model)]:
            if key in folders:
                return folders[key]
        if not Path(model).is_dir():
            raise unknown_model(method or "unet", list(folders))
    folder = Path(model).resolve()
    if method not in (None, found := read_card(folder).method):
        raise LesionsegError("unknown_model", f"The model in {model} is for the method {found}, not {method}.")
    return folder


def model_of(
    name: str, card: Card, network: bytes = b"", threads: int = 1, crowded: Callable[[], bool] | None = None
) -> Model:
    """Each method is imported only here, since each brings a library that is slow to import."""
    if card.clustering:
        from lesionseg.methods.clustering import refined

        return Model(name, card, partial(refined.predict, settings=card.clustering))
    if card.input is None:
        from lesionseg.methods.clustering import paper

        return Model(name, card, paper.predict)
    from lesionseg.methods.unet import Network, predict

    loaded = Network(network, card.input, card.outputs, threads, crowded)
    if card.format_1:
        return Model(name, card, partial(format1.predict, loaded.run, card.input, card.format_1))
    return Model(name, card, partial(predict, loaded, card))


def load_model(folder: Path, threads: int = 1, crowded: Callable[[], bool] | None = None) -> Model:
    card = read_card(folder)
    if card.input is None:
        return model_of(name_of(folder), card)
    try:
        network = (folder / NETWORK_FILE).read_bytes()
        if hashlib.sha256(network).hexdigest() != card.sha256:
            raise ValueError(f"it does not match the checksum in {CARD_FILE}")
        return model_of(name_of(folder), card, network, threads, crowded)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _damaged(folder, f"{NETWORK_FILE}: {error}") from None

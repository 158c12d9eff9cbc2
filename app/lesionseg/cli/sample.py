"""`lesionseg sample`."""

from argparse import Namespace

from PIL import Image

from lesionseg.errors import LesionsegError
from lesionseg.reading.synthetic import synthetic_photo


def sample(arguments: Namespace) -> None:
    if arguments.path.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise LesionsegError("bad_parameter", "Name the file with .jpg or .png.")
    with arguments.path.open("xb") as file:
        Image.fromarray(synthetic_photo()[0]).save(file, quality=92)
    print(f"Wrote {arguments.path}, a synthetic photo.")

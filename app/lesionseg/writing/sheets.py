"""Contact sheets of captioned pictures."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from lesionseg.analysis.finding import Finding
from lesionseg.imaging.arrays import Pixels
from lesionseg.runtime.files import replacing
from lesionseg.writing.drawing import AMBER, GREEN, draw_rings
from lesionseg.writing.jpeg import picture_jpeg

TILE = (320, 240)
_CAPTION_PX, _GAP_PX, _FONT_PX = 34, 8, 14


def tile_jpeg(finding: Finding) -> bytes:
    """The border on a thumbnail: amber if it needs review."""
    scale = min(np.divide(TILE, finding.photo.size))
    width, height = (max(1, round(side * scale)) for side in finding.photo.size)
    pixels = cv2.resize(finding.photo.pixels, (width, height), interpolation=cv2.INTER_CUBIC)
    draw_rings(pixels, finding.border.rings_at((width, height)), AMBER if finding.needs_review else GREEN, 2)
    return picture_jpeg(pixels)


def write_sheet(path: Path, title: str, tiles: list[tuple[Pixels, str]], columns: int) -> None:
    step = (TILE[0] + _GAP_PX, TILE[1] + _CAPTION_PX + _GAP_PX)
    top = _CAPTION_PX + _GAP_PX
    sheet = Image.new("RGB", (columns * step[0] + _GAP_PX, top + -(-len(tiles) // columns) * step[1]), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP_PX, _GAP_PX), title, "black", font_size=_FONT_PX + 2)
    for index, (pixels, caption) in enumerate(tiles):
        x, y = _GAP_PX + index % columns * step[0], top + index // columns * step[1]
        sheet.paste(ImageOps.pad(Image.fromarray(np.asarray(pixels)).convert("RGB"), TILE, color="#ddd"), (x, y))
        pen.text(
            (x, y + TILE[1] + 2), caption.encode(errors="replace").decode(), "black", font_size=_FONT_PX, spacing=1
        )
    with replacing(path) as file:
        sheet.save(file, Image.registered_extensions()[path.suffix], quality=90)

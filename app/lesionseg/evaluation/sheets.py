"""Contact sheets of captioned pictures."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from lesionseg.imaging.arrays import Pixels
from lesionseg.runtime.files import replacing

TILE = (320, 240)
_CAPTION_PX, _GAP_PX, _FONT_PX = 24, 8, 14


def write_sheet(path: Path, title: str, tiles: list[tuple[Pixels, str]], columns: int) -> None:
    step = (TILE[0] + _GAP_PX, TILE[1] + _CAPTION_PX + _GAP_PX)
    top = _CAPTION_PX + _GAP_PX
    sheet = Image.new("RGB", (columns * step[0] + _GAP_PX, top + -(-len(tiles) // columns) * step[1]), "white")
    pen = ImageDraw.Draw(sheet)
    pen.text((_GAP_PX, _GAP_PX), title, "black", font_size=_FONT_PX + 2)
    for index, (pixels, caption) in enumerate(tiles):
        x, y = _GAP_PX + index % columns * step[0], top + index // columns * step[1]
        sheet.paste(ImageOps.pad(Image.fromarray(np.asarray(pixels)).convert("RGB"), TILE, color="#ddd"), (x, y))
        pen.text((x, y + TILE[1] + 4), caption.encode(errors="replace").decode(), "black", font_size=_FONT_PX)
    with replacing(path) as file:
        sheet.save(file, "PNG")

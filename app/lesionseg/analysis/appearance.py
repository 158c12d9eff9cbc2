"""A few numbers that describe a whole picture's colour and texture."""

import cv2
import numpy as np

from lesionseg.imaging.arrays import Floats, Pixels

EDGE_CONTRAST = 0.15
LIT_SHARE = 0.4  # of the bright pixels' level: anything darker may be the dermatoscope's rim
_QUANTILES = (0.1, 0.5, 0.9)


def _quantiles(values: Floats) -> list[float]:
    ordered = np.sort(values, axis=None)
    return [float(ordered[int(share * (ordered.size - 1))]) for share in _QUANTILES]


def _gradient(plane: Floats) -> Floats:
    return cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def appearance_of(pixels: Pixels) -> dict[str, float]:
    """Taken at a third of the standard size, once hair is smoothed away."""
    trimmed = pixels[: len(pixels) // 3 * 3, : pixels.shape[1] // 3 * 3]
    small = cv2.medianBlur(cv2.resize(trimmed, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA), 3)
    luma, red, blue = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).astype(np.float32))
    brightness = _quantiles(luma)[2]
    lit = luma >= LIT_SHARE * brightness
    rim = np.ones_like(lit)
    rim[len(rim) // 5 : -len(rim) // 5, rim.shape[1] // 5 : -rim.shape[1] // 5] = False
    rim = rim & lit if (rim & lit).any() else lit
    level = luma + 40
    contrast = _gradient(luma) / level
    red, blue = (np.asarray((plane - 128) / level) for plane in (red, blue))
    colour_edges = _gradient(red) + _gradient(blue)
    mottling = np.abs(cv2.GaussianBlur(luma, (0, 0), 1) - cv2.blur(luma, (15, 15))) / level
    dim, middle, bright = _quantiles(luma[rim])
    features = {
        "darkness": np.log(256 / (brightness + 10)),
        "lit": lit.mean(),
        "flat": (contrast[rim] == 0).mean(),
        "edges": (contrast[lit] > EDGE_CONTRAST).mean(),
        "rim_edges": (contrast[rim] > EDGE_CONTRAST).mean(),
        "unevenness": (bright - dim) / (middle + 10),
        "colourless": (np.abs(red[lit]) + np.abs(blue[lit]) < 0.008).mean(),
    }
    spreads = {
        "red": red[lit],
        "blue": blue[lit],
        "contrast": contrast[rim],
        "colour_edges": colour_edges[lit],
        "mottling": mottling[lit],
    }
    for name, values in spreads.items():
        features |= dict(zip((f"{name}_low", name, f"{name}_high"), _quantiles(values), strict=True))
    return {name: float(value) for name, value in features.items()}

"""The paper's pre-processing, against textbook formulas and values worked out by hand."""

import math

import numpy as np
import pytest

from lesionseg.methods.channels import PAPER_CHANNELS, centred_gaussian
from lesionseg.methods.framing import Framing

PAPER = Framing(width=250, height=250, fit="pad", margin=46, channels=PAPER_CHANNELS)


def hsi(r, g, b):
    """Gonzalez and Woods, Digital Image Processing."""
    angle = math.acos((2 * r - g - b) / 2 / math.sqrt((r - g) ** 2 + (r - b) * (g - b)))
    return angle if b <= g else 2 * math.pi - angle, 1 - 3 * min(r, g, b) / (r + g + b), (r + g + b) / 3


def test_equalising_spreads_intensity_and_keeps_hue_and_saturation():
    colours = np.array([[(40, 30, 20), (70, 60, 50), (95, 85, 90), (130, 120, 110), (150, 150, 150)]], np.uint8)
    channels = Framing(width=5, height=1, channels=PAPER_CHANNELS).input_for(colours)[0]
    assert channels[:, :3].mean(axis=1) == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.003)
    for before, after in zip(colours[0, 1:4] / 255, channels[1:4, :3], strict=True):
        assert hsi(*after.tolist())[:2] == pytest.approx(hsi(*before)[:2], abs=1e-3)
    assert channels[:, 3] == pytest.approx(np.array([30, 60, 90, 120, 150]) / 255)


def test_the_gaussian_is_half_its_height_at_half_its_width():
    gaussian = centred_gaussian(201, 101, fwhm=80)
    assert (gaussian[50, 100], gaussian[50, 140], gaussian[10, 100], gaussian[50, 180]) == pytest.approx(
        (1, 0.5, 0.5, 1 / 16)
    )


def test_the_papers_frame_is_250_padded_white_to_342():
    frame = PAPER.input_for(np.full((300, 500, 3), 51, np.uint8))
    assert frame.shape == (342, 342, 5)
    photo = np.zeros((342, 342), bool)
    photo[96:246, 46:296] = True  # 250 x 150, centred
    assert frame[..., 3][photo] == pytest.approx(0.2)
    assert (frame[..., :4][~photo] == 1).all()
    assert frame[170, 233, 4] == pytest.approx(0.5, abs=1e-3)  # 62.5 px from the centre


@pytest.mark.parametrize("framing", [PAPER, Framing(width=256, height=192, channels=("rgb",))])
@pytest.mark.parametrize("shape", [(192, 288), (288, 192), (192, 192), (100, 576)])
def test_a_target_laid_back_over_the_photo_is_where_it_was(framing, shape):
    mask = np.zeros(shape, np.uint8)
    mask[: shape[0] // 2, : shape[1] // 4] = 255
    y, x = np.nonzero((back := framing.over_photo(framing.target_for(mask), shape)) > 0.5)
    assert ((y.max() + 1) / back.shape[0], (x.max() + 1) / back.shape[1]) == pytest.approx((0.5, 0.25), abs=0.015)

import numpy as np
import pytest

from lesionseg.reading import read_photo
from tests.reading.forms import DISPLAY_P3, PIXELS, SPACES, SRGB_CURVE, cmyk, difference, in_space, profile, saved

P3 = profile(*SPACES["Display P3"])
DAMAGED = {
    "junk": b"not a profile" * 40,
    "cut in the header": P3[:60],
    "cut in the tables": P3[:600],
    "zeroed primaries": profile(np.zeros((3, 3)), SRGB_CURVE),
    "one wild primary": profile([[9, 0.2, 0], *DISPLAY_P3[1:]], SRGB_CURVE),
    "flat curves": profile(DISPLAY_P3, 0 * SRGB_CURVE),
    "for another mode": P3.replace(b"mntrRGB ", b"mntrGRAY"),
}


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_wide_gamut_colours_are_converted_to_srgb(format, space):
    numbers = in_space(PIXELS, *SPACES[space])
    data = saved(numbers, format, icc_profile=profile(*SPACES[space]))
    assert difference(data) < 1.6 < difference(numbers) / 1.5


@pytest.mark.parametrize("damage", DAMAGED)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_a_damaged_profile_is_ignored(format, damage):
    assert difference(saved(PIXELS, format, icc_profile=DAMAGED[damage]), saved(PIXELS, format)) == 0


def test_a_png_whose_profile_fails_its_checksum_is_read():
    data = bytearray(saved(PIXELS, "PNG", icc_profile=P3))
    data[data.index(b"iCCP") + 60] ^= 0xFF
    assert difference(data) == 0


def test_an_rgb_profile_left_in_a_cmyk_file_is_ignored():
    assert difference(saved(cmyk(PIXELS), "JPEG", icc_profile=P3)) < 1.5


def test_the_full_size_picture_is_converted_too():
    data = saved(in_space(PIXELS, *SPACES["Display P3"]), "PNG", icc_profile=P3)
    assert np.abs(read_photo(data).larger().astype(int) - PIXELS).mean() < 0.6

"""Whatever is done to a file, the outcome is a mask or a clean error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lesionseg
from lesionseg.reading import read_mask
from tests.dicom.files import photograph, through
from tests.reading.forms import LOSSLESS, LOSSY, MASK, PIXELS, SPACES, oriented, profile, saved

SMALL, SMALL_MASK = PIXELS[::4, ::4], MASK[::4, ::4]
NAMES = ("jpeg progressive", "jpeg cmyk", "mpo", "png", "png 16-bit", "tiff", "tiff lzw", "bmp", "gif", "jp2")
FILES = {name: (LOSSLESS | LOSSY)[name] for name in (*NAMES, "webp", "avif", "heic")} | {
    "jpeg": lambda p: saved(p, "JPEG", exif=oriented(6), icc_profile=profile(*SPACES["Display P3"])),
    "dicom jpeg": lambda p: photograph(saved(p, "JPEG")),
    "dicom": lambda p: through("img2dcm -i BMP", saved(p, "BMP")),
    "dicom lossless": lambda p: through("dcmcjpeg", FILES["dicom"](p)),
    "dicom jpeg-ls": lambda p: through("dcmcjpls", FILES["dicom"](p)),
    "dicom rle": lambda p: through("dcmcrle", FILES["dicom"](p)),
}
PLACES = st.integers(0, 1200) | st.integers(0, 10**6)  # as often in the headers as anywhere else
EDITS = st.lists(
    st.tuples(PLACES, st.sampled_from([None, None, None, 0, 9, 10**6]), st.binary(max_size=4)), min_size=1, max_size=3
)


def damaged(data, edits):
    """Each edit puts new bytes in the place of some old ones: as many, none, a few, or all the rest."""
    data = bytearray(data)
    for place, removed, new in edits:
        place %= len(data) + 1
        data[place : place + (len(new) if removed is None else removed)] = new
    return bytes(data)


def assert_clean(error):
    assert error.__cause__ is None
    assert "Marigold" not in error.message


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", FILES)
def test_a_damaged_photo_gives_a_mask_or_a_clean_error(name):
    whole = FILES[name](SMALL)

    @settings(max_examples=20)
    @given(EDITS)
    def check(edits):
        try:
            result = lesionseg.segment(damaged(whole, edits), "clustering")
            if name.startswith("dicom"):
                assert lesionseg.export(result, "dicom-seg")[128:132] == b"DICM"
        except lesionseg.LesionsegError as error:
            assert_clean(error)
        else:
            assert result.mask.shape == (result.image.height, result.image.width)

    check()


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(["PNG", "TIFF", "BMP", "GIF", "JPEG"]), EDITS)
def test_a_damaged_mask_gives_a_mask_or_a_clean_error(format, edits):
    try:
        mask = read_mask(damaged(saved(SMALL_MASK, format), edits), SMALL_MASK.shape[::-1])
    except lesionseg.LesionsegError as error:
        assert_clean(error)
    else:
        assert mask.dtype == bool and mask.shape == SMALL_MASK.shape

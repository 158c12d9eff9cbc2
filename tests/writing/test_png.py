import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from lesionseg.imaging.border import Runs
from lesionseg.writing.deflate import deflated_runs
from lesionseg.writing.png import mask_png, picture_png
from tests.support import decoded


def inflated_is_right(lengths):
    """Stretches of 0 and of 255 in turn. zlib checks the checksum too."""
    edges = np.cumsum(lengths)
    expected = np.repeat(np.resize(np.uint8([0, 255]), len(lengths)), lengths).tobytes()
    return zlib.decompress(deflated_runs(edges[:-1:2], edges[1::2], int(edges[-1]))) == expected


def test_a_stretch_of_any_length_and_either_value_inflates():
    assert inflated_is_right([*np.repeat(np.arange(800), 2), 70_000_000 // 3])


@given(st.lists(st.tuples(st.integers(0, 600), st.integers(0, 600))), st.integers(0, 600))
def test_any_stretches_inflate(pairs, last):
    assert inflated_is_right([*(length for pair in pairs for length in pair), last])


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=20)))
def test_any_mask_reads_back(mask):
    assert np.array_equal(decoded(mask_png(Runs.of_mask(mask))), mask * np.uint8(255))


def test_a_picture_of_several_strips_reads_back_and_so_does_a_part_of_it():
    pixels = np.random.default_rng(0).integers(0, 256, (700, 600, 3), np.uint8)
    for part in (pixels, pixels[5:400, 7:90], pixels[:1, :1]):
        assert np.array_equal(decoded(picture_png(part)), part)

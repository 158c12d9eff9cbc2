from pathlib import Path

import pytest

from lesionseg import LesionsegError
from lesionseg.reading.pairing import Picture
from lesionseg.reading.photo_files import Entry
from lesionseg.reading.photo_tables import read_photo_table, read_scales

FILES = ("001.jpg", "x/café.jpg", "x/b.jpg", "y/b.jpg", "=1.jpg")
PHOTOS = [Picture(file, Entry(Path("/study/photos"), file)) for file in FILES]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "file,mm_per_pixel\n001.jpg,0.5\nx/café.jpg,0.025\n",
        "\ufeffFile;MM per pixel;;\r\n001.jpg;0,5;;\r\n;;;\r\nx/café.jpg;2,5E-02;;\r\n;;;\r\n",
        'sep=,\r"mm_per_pixel", "image_id"\r"0,5", "001"\r.025, CAFE\u0301 \r',
        "Scales, by Dr. X\t\t\n\nnote\tfile\tpixels per mm\n\t1\t2\na, b; c\tC:\\old\\x\\café.jpg\t40\n",
        ",Aufnahme,um per pixel\n0,./001.jpg,500\n1,photos/x/café.jpg,25\n2,other/001.jpg,7\n",
        "file,mm_per_pixel\n001.jpg,0.5\n001.jpg,0.5\ncafé,0.025\nTotal,0.525\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, text):
    assert read_scales(saved(text), PHOTOS) == pytest.approx({"001.jpg": 0.5, "x/café.jpg": 0.025})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("file,mm_per_pixel\ncafé,1".encode("cp1252"), "CSV UTF-8"),
        ("file,mm_per_pixel\ncafé,1".encode("utf-16"), "CSV UTF-8"),
        ("file,scale\ncafé,1", "one column, called mm_per_pixel"),
        ("file,mm_per_pixel\nnobody.jpg,1", "no row names one of these photos"),
        ("file,mm_per_pixel\nb.jpg,1", "line 2: b.jpg could be x/b.jpg or y/b.jpg"),
        ("file,mm_per_pixel\ncafé,1\nx/café.jpg,2", "line 3: x/café.jpg has other values on line 2"),
        ("file,mm_per_pixel\ncafé,1,5", "line 2: there are more cells than columns"),
        ("file;pixels_per_mm\ncafé;1,250", "decimals or thousands"),
        ("file,mm_per_pixel\ncafé,#DIV/0!", "line 2: mm_per_pixel is '#DIV/0!'"),
        ("file,mm_per_pixel\ncafé,0", "not possible"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(saved, text, cause):
    with pytest.raises(LesionsegError, match=cause):
        read_scales(saved(text), PHOTOS)


def test_a_bare_list_loses_no_name_and_our_guard_against_formulas_is_undone(saved):
    found = read_photo_table(saved("y/b\n'=1.jpg\nnobody\n"), PHOTOS)
    assert (list(found.rows), found.strangers) == (["y/b.jpg", "=1.jpg"], ["nobody"])

import json

import numpy as np
import pydicom
import pytest
from PIL import Image
from pycocotools.coco import COCO

import lesionseg
from lesionseg.batch import gathering
from lesionseg.cli import main
from lesionseg.reading.synthetic import synthetic_photo
from tests.analysis.rulers import comb, with_ruler
from tests.batch.runs import SMALL, column, correct, masks, put, rows, segment
from tests.dicom.files import photograph
from tests.support import decoded, encoded, jpeg, write_dataset


def bare_skin(path):
    path.write_bytes(encoded(np.full((*SMALL[::-1], 3), (220, 180, 160), np.uint8), "JPEG"))


def measure(*words):
    return main(["measure", *map(str, words)])


def test_each_format_is_what_the_library_exports(photos, out):
    put(photos, "a.jpg")
    names = {"overlay-jpeg": "a_overlay.jpg", "crop": "a_crop.png", "crop-jpeg": "a_crop.jpg", "geojson": "a.geojson"}
    assert segment(photos, out, "--formats", ",".join(names), "--caption", "--margin", 0.3) == 0
    result = lesionseg.segment(photos / "a.jpg", "clustering")
    for format, name in names.items():
        assert (out / name).read_bytes() == lesionseg.export(result, format, caption=True, margin=0.3)
    assert not masks(out) and column(out, "mask") == {"a.jpg": ""}


def test_a_format_that_does_not_apply_is_named_and_fails_no_photo(photos, out, capsys):
    put(photos, "a.jpg")
    bare_skin(photos / "b.jpg")
    assert segment(photos, out, "--formats", "mask,crop,dicom-sr") == 0
    notes = capsys.readouterr().err
    assert "have no lesion (1)" in notes and "are not DICOM files (2)" in notes
    assert [path.name for path in out.glob("*_crop.png")] == ["a_crop.png"] and not list(out.glob("*.dcm"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_the_same_masks_from_one_file_of_all_shards(photos, out):
    put(photos, "a.jpg", "x/b.jpg", "x/c.jpg")
    bare_skin(photos / "d.jpg")
    for shard in ("1/2", "2/2"):
        assert segment(photos, out, "--formats", "mask,coco", "--shard", shard) == 0
    coco, mask_of = COCO(out / "coco.json"), column(out, "mask")
    assert [image["file_name"] for image in coco.imgs.values()] == list(mask_of) and len(coco.anns) == 3
    for annotation in coco.anns.values():
        mask = out / mask_of[coco.imgs[annotation["image_id"]]["file_name"]]
        assert np.array_equal(coco.annToMask(annotation) * 255, decoded(mask.read_bytes()))


def test_someone_elses_coco_file_is_left_alone(photos):
    put(photos, "a.jpg")
    (photos / "coco.json").write_text("mine")
    assert (segment(photos, photos, "--formats", "coco"), segment(photos, photos)) == (2, 0)
    assert (photos / "coco.json").read_text() == "mine"


def test_contact_sheets_begin_with_the_doubtful_border(photos, out, monkeypatch):
    monkeypatch.setattr(gathering, "_SHEET_PHOTOS", 2)
    put(photos, "a.jpg", "b.jpg")
    bare_skin(photos / "c.jpg")
    assert segment(photos, out, "--contact-sheet") == 0
    first, second = (np.asarray(Image.open(out / name)) for name in ("contact_sheet.jpg", "contact_sheet_2.jpg"))
    assert first[60:260, 20:300].std(axis=(0, 1)).max() < 3 < second[60:260, 20:300].std(axis=(0, 1)).min()
    (photos / "c.jpg").unlink()
    assert segment(photos, out) == 0 and not (out / "contact_sheet_2.jpg").exists()


def test_a_table_gives_each_photo_its_scale_and_a_mended_one_renews_the_row(photos, out, tmp_path):
    put(photos, "a.jpg", "x/b.jpg", "c.jpg")
    scales = tmp_path / "scales.csv"
    scales.write_text("File;Pixels per mm\na;12,5\nx\\b.jpg;20\nc.jpg;\n")
    assert segment(photos, out, "--scales", scales) == 0
    assert column(out, "mm_per_pixel_x") == {"a.jpg": "0.08", "c.jpg": "", "x/b.jpg": "0.05"}
    correct(out / "a_segmentation.png")
    scales.write_text("file,mm_per_pixel\na.jpg,0.1\n")
    assert segment(photos, out, "--scales", scales) == 0
    assert (column(out, "area_mm2")["a.jpg"], column(out, "mm_per_pixel_x")["x/b.jpg"]) == ("16.0", "0.05")
    put(photos, "a.jpg", seed=7)
    assert segment(photos, out) == 0 and column(out, "scale_source") == {"a.jpg": "", "c.jpg": "", "x/b.jpg": "request"}


def test_the_ruler_gives_the_scale(photos, out):
    put(photos, "none.jpg")
    pixels = with_ruler(synthetic_photo(0)[0], comb(), pixels_per_mm=50, middle=512 + 680j, degrees=5)
    (photos / "ruler.png").write_bytes(encoded(pixels))
    assert segment(photos, out, "--scale", "ruler") == 0
    none, ruler = rows(out)
    assert (none["scale_source"], ruler["scale_source"]) == ("", "ruler") and "no_scale" in none["warnings"]
    assert float(ruler["mm_per_pixel_x"]) == pytest.approx(0.02, rel=0.02)


def test_points_correct_one_photo_of_a_run_for_good(photos, out):
    put(photos, "x/a.jpg", "b.jpg")
    segment(photos, out)
    before = column(out, "area_px")
    assert segment(photos, out, "--points", "20,96") == 2
    assert segment(photos / "x/a.jpg", out, "--points", "230,96") == 0
    assert segment(photos / "x/a.jpg", out, "--points", "20,96") == segment(photos, out, "--overlays") == 0
    expected = lesionseg.segment(photos / "x/a.jpg", "clustering", points="20,96").measurements.area_px
    assert column(out, "area_px") == before | {"x/a.jpg": str(expected)} != before


def test_measure_gives_the_figures_of_the_masks_that_are_there_now(photos, out):
    write_dataset(photos, 2)
    assert measure(photos, "--out", out, "--mm-per-pixel", 0.1, "--formats", "crop,coco") == 0
    expected = lesionseg.measure(photos / "photo1.jpg", photos / "photo1_segmentation.png", mm_per_pixel=0.1)
    row = rows(out)[1]
    assert (row["provenance"], row["model"], float(row["area_mm2"])) == ("drawn", "", expected.measurements.area_mm2)
    assert (out / row["mask"]).samefile(photos / "photo1_segmentation.png") and not masks(out)
    correct(photos / "photo1_segmentation.png")
    assert measure(photos / "photo1.jpg", "--out", out, "--mm-per-pixel", 0.1) == 0
    assert column(out, "area_mm2")["photo1.jpg"] == "16.0" and Image.open(out / "photo1_crop.png").size == (48, 48)
    assert [annotation["area"] for annotation in json.loads((out / "coco.json").read_text())["annotations"]][1] == 1600
    assert segment(photos, out, "--mm-per-pixel", 0.1) == 2


def test_the_dicom_results_are_written_and_the_segmentation_is_measured_as_what_it_is(photos, out):
    photos.mkdir()
    (photos / "1.2.840.7").write_bytes(photograph(jpeg(0, SMALL)))
    for _ in range(2):
        assert segment(photos, photos, "--formats", "dicom-seg,dicom-sr,dicom-sc") == 0 and len(rows(photos)) == 1
    kinds = {path.name: pydicom.dcmread(path).Modality for path in photos.glob("*_[sr]*.dcm")}
    assert kinds == {"1.2.840.7_segmentation.dcm": "SEG", "1.2.840.7_report.dcm": "SR"}
    assert (photos / "1.2.840.7_capture.dcm").exists() and measure(photos, "--out", out) == 0
    (ours,), (measured,) = rows(photos), rows(out)
    assert all(measured[name] == ours[name] for name in ("area_px", "provenance", "model_sha256", "confidence"))
    assert lesionseg.measure(photos / "1.2.840.7", photos / "1.2.840.7_segmentation.dcm").provenance == "automatic"

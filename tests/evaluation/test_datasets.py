import shutil

import pytest

from lesionseg import LesionsegError
from lesionseg.evaluation.datasets import find_pairs
from lesionseg.evaluation.splits import REPEATED_PICTURES, chosen_pairs, split
from tests.support import jpeg, real_data, write_dataset


def official_layout(root, zipped):
    for part in ("Training", "Validation", "Test_v2"):
        photos, masks = write_dataset(root / f"ISIC-2017_{part}_Data", 3), root / f"ISIC-2017_{part}_Part1_GroundTruth"
        masks.mkdir()
        for mask in photos.glob("*_segmentation.png"):
            mask.rename(masks / mask.name)
        (photos / "photo0_superpixels.png").write_bytes(jpeg())
        (photos / "metadata.csv").write_text("image_id,age\n")
        for folder in (photos, masks) if zipped else ():
            shutil.make_archive(str(folder), "zip", root, folder.name)
            shutil.rmtree(folder)
    return root


@pytest.mark.parametrize("zipped", [False, True])
def test_the_official_layout_is_read(tmp_path, zipped):
    name, pairs = chosen_pairs(official_layout(tmp_path, zipped), None, None, "test")
    assert (name, [pair.name for pair in pairs]) == ("test", ["photo0", "photo1", "photo2"])
    assert "Test_v2" in pairs[0].photo.container.name and pairs[0].read()[1].any()
    splits = split(tmp_path)
    assert (len(splits.training), len(splits.development)) == (2, 4)
    assert not any("Test" in pair.photo.container.name for pair in splits.training + splits.development)


def test_masks_in_their_own_folder_may_bear_the_photos_names(tmp_path):
    photos, masks = write_dataset(tmp_path / "photos", 2), tmp_path / "masks"
    masks.mkdir()
    for index in range(2):
        (photos / f"photo{index}_segmentation.png").rename(masks / f"photo{index}.png")
    assert [str(pair.mask.member) for pair in find_pairs(photos, masks)] == ["photo0.png", "photo1.png"]


def test_two_photos_never_share_one_mask(tmp_path):
    shutil.copy(write_dataset(tmp_path, 1) / "photo0.jpg", tmp_path / "photo0.png")
    with pytest.raises(LesionsegError, match=r"photo0\.png"):
        find_pairs(tmp_path)


def test_every_missing_mask_is_named(tmp_path):
    write_dataset(tmp_path, 3)
    for index in (0, 2):
        (tmp_path / f"photo{index}_segmentation.png").unlink()
    with pytest.raises(LesionsegError, match=r"photo0\.jpg, photo2\.jpg"):
        find_pairs(tmp_path)


def test_the_isic_development_split_is_a_share_of_training_and_validation_less_repeats():
    splits = split(real_data("isic2017-small"))
    training, development = ({pair.name for pair in part} for part in (splits.training, splits.development))
    assert (len(training), len(development)) == (1692, 446)
    assert not training & development and not (training | development) & REPEATED_PICTURES

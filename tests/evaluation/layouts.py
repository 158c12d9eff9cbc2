"""Data sets as they are published, of synthetic photos."""

from functools import cache

from PIL import Image

from lesionseg.reading.synthetic import synthetic_photo

COUNT = 3
# Where photo n and its mask go, and any other pictures.
LAYOUTS = {
    "ph2": (
        "PH2 Dataset images/IMD00{n}/IMD00{n}_Dermoscopic_Image/IMD00{n}.bmp",
        "PH2 Dataset images/IMD00{n}/IMD00{n}_lesion/IMD00{n}_lesion.bmp",
        "PH2 Dataset images/IMD00{n}/IMD00{n}_roi/IMD00{n}_R1_Label4.bmp",
    ),
    "ham10000": (
        "HAM10000_images_part_{part}/ISIC_002430{n}.jpg",
        "HAM10000_segmentations_lesion_tschandl/HAM10000_segmentations_lesion_tschandl/ISIC_002430{n}_segmentation.png",
    ),
    "isic2016": (
        "ISBI2016_ISIC_Part1_Training_Data/ISIC_000000{n}.jpg",
        "ISBI2016_ISIC_Part1_Training_GroundTruth/ISIC_000000{n}_Segmentation.png",
    ),
    "_mask": ("p{n}.jpg", "p{n}_MASK.png"),
    "_gt": ("part{part}/p{n}.png", "elsewhere/P{n}_Gt.tif"),
    "_seg": ("p{n}.jpg", "p{n}_seg.bmp"),
    "siblings": ("images/{n}.png", "masks/{n}.png"),
    "siblings in each part": ("site{n}/Images/1.jpg", "site{n}/Ground Truth/1.png"),
    "siblings named by part": ("site{n}_img/a.jpg", "site{n}_gt/a.png"),
}


@cache
def _drawn(seed):
    return [Image.fromarray(pixels) for pixels in synthetic_photo(seed, (160, 120))]


def put(root, photos=(), masks=(), seed=0):
    for names, picture in zip((photos, masks), _drawn(seed), strict=True):
        for name in names:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(root / name)
    return root


def build(root, layout):
    """The path of each photo's mask, by the photo's."""
    pairs = {}
    for n in range(COUNT):
        photo, *masks = (name.format(n=n, part=1 + n % 2) for name in LAYOUTS[layout])
        put(root, [photo], masks, n)
        pairs[photo] = masks[0]
    return pairs

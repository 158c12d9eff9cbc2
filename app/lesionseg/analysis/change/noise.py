"""How much two photos of an unchanged lesion differ, 95 times in 100. benchmarks/compare_accuracy.py measures these."""

AREA = 0.12  # as a share, with both borders found in one frame
AREA_APART = 0.20  # with a border that was found or drawn on its own photo
BORDER_RADII = 0.10  # the shift of one twelfth of the border, in radii of the lesion
COLOUR_DELTA_E = 8.0

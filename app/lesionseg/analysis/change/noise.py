"""The differences that count as noise between retakes. docs/compare.md sets them beside the measured ones.

Each must be at least the 95th percentile that benchmarks/compare_accuracy.py gives for real and for simulated retakes.
"""

AREA = 0.12  # as a share
BORDER_RADII = 0.17  # the shift of one hour of the border, in radii of the lesion
COLOUR_DELTA_E = 8.0

AREA_APART = 0.20  # an allowance, not a measurement: for a border that was made on its own photo

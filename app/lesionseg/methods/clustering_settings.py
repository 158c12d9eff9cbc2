"""The constants of the refined clustering, as a model.json holds them. Pixels are those of half the working size.

`lesionseg-train clustering` searches for them on training photos.
"""

from pydantic import BaseModel, ConfigDict


class ClusteringSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    dark_share: float = 0.45  # of the skin's brightness; a corner darker than this is outside the field
    round_field_cover: float = 0.6  # of a circle about the centre, which must be dark for the field to end there
    field_margin_px: int = 3
    rim_start: float = 0.72  # of the way out to the field's edge
    skin_tolerance: float = 0.06  # optical density above the fit at which a pixel stops counting as skin
    skin_start_percentile: float = 75.0  # of lightness: a large lesion may cover much of the rim
    skin_yellow_limit: float = 0.65
    flatness: float = 0.004  # the penalty that keeps the fitted light from bending to follow a large lesion
    ink_excess: float = 0.1
    ink_blue_share: float = 0.8
    sticker_blue_excess: float = 0.12
    sticker_yellow_excess: float = 0.4
    sticker_red_weight: float = 3.0
    sticker_edge_px: int = 30
    ink_density: float = 0.08

    smoothing_px: float = 0.84
    first_spread: float = 0.2  # of the frame: the deviation of the first sample about its centre
    second_spread: float = 0.91  # of the lesion's box
    first_cut: float = 0.38  # of the way from the skin's group to the lesion's
    second_cut: float = 0.35
    skin_pull: float = 0.8  # how far the light group's level is drawn towards that of the rim's skin
    cut_ceiling: float = 0.07  # pigment above this is lesion, almost however dark the lesion's core
    ceiling_slope: float = 0.08
    centre_preference: float = 0.32  # the radius at which pigment's appeal has fallen to 1/e
    rim_penalty: float = 0.3
    noise_floor: float = 0.25  # of the rim's mottling, added to the cut
    cut_floor: float = 0.01
    merge_share: float = 0.4  # of the best region's appeal; a region beside it with this much is part of the lesion
    rival_share: float = 0.3  # of the lesion's pigment; a separate region with this much may be another lesion
    rival_radius: float = 0.85
    hull_share: float = 0.6  # of the way from the region's border to its convex hull
    growth_share: float = 0.13  # of the radius, for the faintest lesions
    faint_pigment: float = 0.25  # each step of this much pigment cuts that growth to 1/e
    min_pigment: float = 0.06  # above the skin around; a fainter region is bare skin
    off_centre_doubt: float = 2.6  # people aim at the lesion, so a region off the centre needs more pigment
    centred_radius: float = 0.75  # the mean radius of a centred ellipse, over the root of its share of the frame
    colour_weights: tuple[float, float, float] = (0.15, 0.35, 0.5)  # melanin shows most in blue

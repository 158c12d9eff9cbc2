// The saved review, whose format docs/page.md describes. Every later release must open what this writes.

import { Border, DEFAULT_RECIPE } from "./border.js";

const FORMAT = "lesionseg-review";
const FORMAT_VERSION = 1;

const isPoint = (point) => Array.isArray(point) && point.length === 2 && point.every(Number.isFinite);
const arePoints = (points) => Array.isArray(points) && points.every(isPoint);
const areRings = (rings) => Array.isArray(rings) && rings.every(arePoints);
const isScale = ({ source, from, mm_per_pixel, ends, length_mm }) =>
  (["dicom", "ruler", "marked"].includes(source) || (source === "copied" && typeof from === "string")) &&
  mm_per_pixel > 0 &&
  (!ends || (arePoints(ends) && ends.length === 2 && Number.isFinite(length_mm)));

function isWhole({ file, sha256, outlines, origin, recipe, other_lesions: others, scale }) {
  return (
    [file, sha256, origin.provenance].every((text) => typeof text === "string") &&
    (outlines === null || areRings(outlines)) &&
    (origin.provenance === "drawn" || Array.isArray(origin.warnings)) &&
    arePoints(recipe.points) &&
    others.every((other) => isPoint(other.at) && areRings(other.outlines)) &&
    (scale === null || scale.source === "none" || isScale(scale))
  );
}

export function entryOf(photo) {
  const { border, checked } = photo.step;
  return {
    file: photo.name,
    sha256: photo.sha256,
    ...photo.size,
    outlines: border.pending ? null : border.outlines,
    origin: border.origin,
    recipe: border.recipe,
    edited: border.edited,
    other_lesions: border.others,
    checked,
    scale: photo.scale ?? photo.ownScale,
  };
}

export function stepOf({ outlines, origin, recipe, edited, other_lesions: others, checked }) {
  const border = new Border({ recipe: { ...DEFAULT_RECIPE, ...recipe }, origin, outlines: outlines ?? [], others, edited });
  return { border: outlines ? border : border.asked({}), checked: Boolean(checked) };
}

export function reviewFile(entries) {
  const review = { format: FORMAT, format_version: FORMAT_VERSION, saved: new Date().toISOString(), photos: entries };
  return new Blob([JSON.stringify(review)], { type: "application/json" });
}

/** The entries of a saved review, or null for any other file. Throws if it is a review that cannot be opened. */
export async function readReview(file) {
  const text = await file.text();
  if (!text.includes(`"${FORMAT}"`)) return null;
  let review;
  try {
    review = JSON.parse(text);
    if (review.format_version === FORMAT_VERSION && review.photos.every(isWhole)) return review.photos;
  } catch {
    // told below
  }
  if (review?.format_version > FORMAT_VERSION) throw new Error("was saved by a newer lesionseg. Open it there.");
  throw new Error("is damaged, so nothing was restored from it.");
}

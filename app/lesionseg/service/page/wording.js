// Results in a clinician's words, for the screen and the report alike.

export const METHODS = { unet: "U-Net", clustering: "Clustering" };

const HIGH_CONFIDENCE = 0.8;
const ABOUT_THE_AUTOMATIC_BORDER = ["no_lesion", "low_confidence", "touches_edge"];
const TOUCHES_EDGE = {
  code: "touches_edge",
  message: "The border reaches the edge of the photo, so the lesion may be larger than measured.",
};

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(share * 100)}%`;

export function number(value, digits) {
  if (value === null) return "–";
  // Thin spaces, because a comma is a decimal mark to many readers.
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", options).replaceAll(",", "\u202f");
}

/** A tone for the colour, a label for the list, a title and a sentence. */
export function verdict(photo) {
  const { step, result } = photo;
  if (step.drawn) {
    return step.drawn.length
      ? { tone: "person", label: "Corrected", title: "Corrected by hand", text: "The measurements are of the corrected border." }
      : { tone: "person", label: "Cleared", title: "Border cleared by hand", text: "The mask is empty." };
  }
  const found = result.outlines.length > 0;
  const has = (code) => result.warnings.some((warning) => warning.code === code);
  let level = result.confidence >= HIGH_CONFIDENCE ? "High" : "Moderate";
  if (has("low_confidence")) level = "Low";
  let title = `${level} confidence`;
  let text = `An expert’s border is expected to overlap this one by about ${percent(result.confidence)}.`;
  if (!found) [title, text] = ["No lesion found", ""];
  else if (has("not_dermoscopy")) [title, text] = ["Unreliable border", ""];
  if (step.checked) return { tone: "person", label: "Checked", title: `Checked · ${title}`, text };
  if (result.needs_review) return { tone: "review", label: "Needs review", title: `Needs review · ${title}`, text };
  return { tone: "fine", label: title, title, text };
}

/** The warnings that still hold at `step`. */
export function warningsAt(photo, step) {
  const { warnings, image } = photo.found[step.method];
  if (!step.drawn) return warnings;
  const touches = step.drawn.flat().some(([x, y]) => Math.min(x, y, image.width - x, image.height - y) < 0.5);
  const kept = warnings.filter(({ code }) => !ABOUT_THE_AUTOMATIC_BORDER.includes(code));
  return touches ? [...kept, TOUCHES_EDGE] : kept;
}

export function scaleText(photo) {
  const [{ scale }, own] = [photo.step, photo.result.measurements];
  const short = (value) => Number(value.toPrecision(4));
  const spacing = [...new Set([own.mm_per_pixel_x, own.mm_per_pixel_y])];
  const dicom = own.mm_per_pixel_x && `${spacing.map(short).join(" × ")} mm per pixel`;
  if (!scale) return dicom ? `Scale from the DICOM file: ${dicom}.` : "No scale is set, so sizes are in pixels.";
  const marked = `Scale from ${scale.mm} mm marked on the photo: ${short(scale.mmPerPixel)} mm per pixel.`;
  return dicom ? `${marked} It replaces the DICOM file’s ${dicom}.` : marked;
}

/** [label, value, unit] of the four sizes. `measurements` is undefined while they are awaited. */
export function sizes(measurements) {
  const size = (label, name, square = "") => {
    if (!measurements) return [label, "…", ""];
    const mm = measurements[`${name}_mm${square && 2}`];
    return mm === null
      ? [label, number(measurements[`${name}_px`], 0), `px${square}`]
      : [label, number(mm, mm < 1 ? 2 : 1), `mm${square}`];
  };
  return [
    size("Largest diameter", "max_diameter"),
    size("Smallest diameter", "min_diameter"),
    size("Area", "area", "²"),
    size("Perimeter", "perimeter"),
  ];
}

/** [label, value, meaning] of the other figures. */
export function figures(measurements) {
  if (!measurements?.area_px) return [];
  const listed = (names, digits) => names.map((name) => number(measurements[name], digits)).join(" / ");
  const lab = (figure) => listed(["l", "a", "b"].map((axis) => `lab_${axis}_${figure}`), 1);
  const sectors = measurements.border_sharpness.map((value) => number(value, 2)).join(" ");
  return [
    ["Circularity", listed(["circularity"], 2), "1 is a circle"],
    ["Solidity", listed(["solidity"], 2), "1 has no notches"],
    ["Asymmetry", listed(["asymmetry_major", "asymmetry_minor"], 2), "long / short axis; 0 is symmetric"],
    ["Mean colour", lab("mean"), "L* / a* / b*"],
    ["Colour spread", lab("std"), "standard deviation"],
    ["Contrast with skin", listed(["contrast_delta_e"], 1), "ΔE"],
    ["Border sharpness", sectors, "clockwise from 12 o’clock; 1 is abrupt"],
  ];
}

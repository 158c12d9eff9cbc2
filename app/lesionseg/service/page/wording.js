// Results in a clinician's words, for the screen and the report alike.

import { shown } from "./names.js";

export const METHODS = { unet: "U-Net", clustering: "Clustering" };

const HIGH_CONFIDENCE = 0.8;
const MOST_LISTED = 3;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const listed = (items) =>
  items.slice(0, MOST_LISTED).join(", ") + (items.length > MOST_LISTED ? ` and ${items.length - MOST_LISTED} more` : "");
export const short = (value) => Number(value.toPrecision(4));
export const percent = (share) => `${Math.round(share * 100)}%`;
export const printedNow = () => `Printed ${new Date().toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" })}`;

export function number(value, digits) {
  if (value === null) return "–";
  // Thin spaces, because a comma is a decimal mark to many readers.
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return value.toLocaleString("en", options).replaceAll(",", "\u202f");
}

function byHand({ outlines, border }) {
  if (!outlines.length) return ["Cleared", "Border cleared by hand", "The mask is empty."];
  if (border.provenance === "drawn") {
    return border.mask
      ? ["From a mask", "Border from a mask", "It was added with the photo."]
      : ["Drawn", "Drawn by hand", "The measurements are of the drawn border."];
  }
  const points = border.recipe.points.length;
  const text = points ? `The border passes through ${counted(points, "point")}.` : "The measurements are of the corrected border.";
  return ["Corrected", "Corrected by hand", text];
}

function byModel({ outlines, confidence, border }) {
  const has = (code) => border.origin.warnings.includes(code);
  if (border.pending) return ["Outlining…", ""];
  if (!outlines.length) return [has("fills_frame") ? "No border in sight" : "No lesion found", ""];
  if (has("not_dermoscopy")) return ["Unreliable border", ""];
  if (confidence === null) return ["Automatic border", ""];
  const level = has("low_confidence") ? "Low" : confidence >= HIGH_CONFIDENCE ? "High" : "Moderate";
  return [`${level} confidence`, `An expert’s border is expected to overlap this one by about ${percent(confidence)}.`];
}

/** A tone for the colour, a label for the list, a title and a sentence. */
export function verdict(photo) {
  const { checked, border } = photo.step;
  if (border.provenance !== "automatic") {
    const [label, title, text] = byHand(photo);
    return { tone: "person", label: checked ? "Checked" : label, title: checked ? `Checked · ${title}` : title, text };
  }
  if (checked) {
    const text = `A person checked ${photo.outlines.length ? "the automatic border" : "that there is no border to draw"}.`;
    return { tone: "person", label: "Checked", title: "Checked", text };
  }
  const [title, text] = byModel(photo);
  if (photo.needsReview) return { tone: "review", label: "Needs review", title: `Needs review · ${title}`, text };
  return { tone: "fine", label: title, title, text };
}

/** The service's warnings, parted by where they are shown. */
export function warningsOf({ result }) {
  const isOfScale = ({ code }) => /scale|spacing|ruler/.test(code);
  const warnings = result?.warnings ?? [];
  return { ofBorder: warnings.filter((warning) => !isOfScale(warning)), ofScale: warnings.filter(isOfScale) };
}

const OWN_SCALES = { dicom: "the DICOM file’s", ruler: "the ruler’s" };

export function scaleText({ scaleUsed: scale, ownScale, pixelAspect }) {
  if (!scale) return "No scale is set, so sizes are in pixels.";
  const spacing = (across) => `${[...new Set([across, across * pixelAspect].map(short))].join(" × ")}\u00a0mm per pixel`;
  const source = {
    dicom: () => "the DICOM file",
    ruler: () => `${short(scale.length_mm)} mm read on the ruler`,
    marked: () => `${scale.length_mm} mm marked on the photo`,
    copied: () => shown(scale.from),
  }[scale.source]();
  const text = `Scale from ${source}: ${spacing(scale.mm_per_pixel)}.`;
  if (!ownScale || ownScale === scale) return text;
  return `${text} It replaces ${OWN_SCALES[ownScale.source]} ${spacing(ownScale.mm_per_pixel)}.`;
}

export function patientText({ patient_name: name, patient_id: id, date }, beforeDate = " · ") {
  const who = shown([name, id && `ID ${id}`].filter(Boolean).join(" · "));
  return [who, date && `Taken ${date}`].filter(Boolean).join(beforeDate);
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
  const joined = (names, digits) => names.map((name) => number(measurements[name], digits)).join(" / ");
  const lab = (figure) => joined(["l", "a", "b"].map((axis) => `lab_${axis}_${figure}`), 1);
  const sectors = measurements.border_sharpness.map((value) => number(value, 2)).join(" ");
  return [
    ["Circularity", joined(["circularity"], 2), "1 is a circle"],
    ["Solidity", joined(["solidity"], 2), "1 has no notches"],
    ["Asymmetry", joined(["asymmetry_major", "asymmetry_minor"], 2), "long / short axis; 0 is symmetric"],
    ["Mean colour", lab("mean"), "L* / a* / b*"],
    ["Colour spread", lab("std"), "standard deviation"],
    ["Contrast with skin", joined(["contrast_delta_e"], 1), "ΔE"],
    ["Border sharpness", sectors, "clockwise from 12 o’clock; 1 is abrupt"],
  ];
}

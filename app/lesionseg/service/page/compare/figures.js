// A comparison in a clinician's words, for the screen and the report alike.

import { html } from "../dom.js";
import { number, sizes } from "../wording.js";
import { SIDES, TITLES } from "./scene.js";

const CHANGES = { larger: "Larger", smaller: "Smaller", none_detected: "No change in size detected", unknown: "Change in size unknown" };
const SCALES = {
  millimetres: "Sizes are compared in millimetres.",
  skin: "The skin around the lesion gives the photos’ relative scale.",
  landmarks: "The spots marked by hand give the photos’ relative scale.",
};
const HOURS = 12;

function signed(value, digits) {
  const rounded = Number(value.toFixed(digits));
  return (rounded > 0 ? "+" : rounded < 0 ? "−" : "") + number(Math.abs(rounded), digits);
}
const signedPercent = (share) => `${signed(100 * share, 0)}%`;

export function verdict({ aligned, change, area_change: area, area_change_range: range, needs_review: review }) {
  const title = aligned ? CHANGES[change] : "Not aligned";
  const text = range ? `Area ${signedPercent(area)}, with a 95% range of ${range.map(signedPercent).join(" to ")}.` : "";
  return [html("b", {}, review && range ? `${title} · Needs review` : title), html("p", {}, text)];
}

/** Each stretch of neighbouring hours that moved the same way beyond the noise. */
function movements(shifts) {
  const way = (index) => {
    const { shift_px: shift, beyond_noise: beyond } = shifts[(index + HOURS) % HOURS];
    return beyond ? Math.sign(shift) : 0;
  };
  const told = (stretch, where) => {
    const most = Math.max(...stretch.map(({ shift_mm: mm }) => Math.abs(mm ?? 0)));
    return `${stretch[0].shift_px > 0 ? "Outward" : "Inward"} ${where}${most ? `, by up to ${number(most, 2)} mm` : ""}`;
  };
  if (way(0) && shifts.every((_, index) => way(index) === way(0))) return [told(shifts, "all round")];
  return shifts.flatMap(({ hour }, first) => {
    if (!way(first) || way(first - 1) === way(first)) return [];
    const stretch = [];
    while (way(first + stretch.length) === way(first)) stretch.push(shifts[(first + stretch.length) % HOURS]);
    return told(stretch, stretch.length > 1 ? `from ${hour} to ${stretch.at(-1).hour} o’clock` : `at ${hour} o’clock`);
  });
}

/** Pixels of two photos cannot be compared, so a size is shown only in millimetres. */
export function table(result) {
  const { size_change: size, shape_change: shape, area_change: area } = result;
  const [before, after] = SIDES.map((side) => sizes(result[side].measurements));
  const inMm = ([, value, unit]) => (unit.startsWith("mm") ? `${value} ${unit}` : "–");
  const changes = [size?.max_diameter, size?.min_diameter, area, size?.perimeter];
  const rows = changes.map((change, row) => [before[row][0], inMm(before[row]), inMm(after[row]), change == null ? "–" : signedPercent(change)]);
  const shapes = { circularity: "Circularity", solidity: "Solidity", asymmetry_major: "Asymmetry, long axis", asymmetry_minor: "Asymmetry, short axis" };
  for (const [name, label] of Object.entries(shapes)) {
    rows.push([label, ...SIDES.map((side) => number(result[side].measurements[name], 2)), shape ? signed(shape[name], 2) : "–"]);
  }
  const head = html("tr", {}, html("td"), ...[TITLES.before, TITLES.after, "Change"].map((title) => html("th", { scope: "col" }, title)));
  const body = rows.map(([label, ...cells]) => html("tr", {}, html("th", { scope: "row" }, label), ...cells.map((cell) => html("td", {}, cell))));
  return html("table", { class: "changes" }, head, ...body);
}

export function notes({ border_shifts: shifts, colour_change: colour, relative_scale: scale, before, after }) {
  const note = (label, text) => html("p", {}, html("b", {}, `${label}. `), text);
  const made = ({ provenance }) => (provenance === "automatic" ? "automatic" : `${provenance} by a person`);
  const lab = colour && ["l", "a", "b"].map((axis) => `${axis === "l" ? "L" : axis}* ${signed(colour[`lab_${axis}`], 1)}`).join(", ");
  return [
    shifts.length && note("Border", `${movements(shifts).join(". ") || "No part moved by more than retakes differ"}.`),
    colour && note("Colour", `ΔE ${number(colour.delta_e, 1)} (${lab}), which is ${colour.beyond_noise ? "more" : "no more"} than retakes differ.`),
    html("p", { class: "note" }, `The border before is ${made(before)}, and the border after is ${made(after)}. ${SCALES[scale] ?? ""}`),
  ].filter(Boolean);
}

/** The comparison's own warnings, then each photo's reasons for review. */
export function warnings(result) {
  const ofPhoto = (side) => (result[side].needs_review ? result[side].warnings : []).filter(({ code }) => !/scale|spacing/.test(code));
  const texts = [
    ...result.warnings.map(({ message }) => message),
    ...SIDES.flatMap((side) => ofPhoto(side).slice(0, 1).map(({ message }) => `${TITLES[side]}: ${message}`)),
  ];
  return texts.map((text) => html("li", {}, text));
}

export const legend = () => html("p", { class: "legend" }, html("span", { class: "key other" }, "Border before"), html("span", { class: "key" }, "Border after"));

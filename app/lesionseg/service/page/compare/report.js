// The printed page of a comparison.

import { html, svg } from "../dom.js";
import { scaleBar } from "../figures.js";
import { shown } from "../names.js";
import { patientText, printedNow, scaleText } from "../wording.js";
import { legend, notes, table, verdict, warnings } from "./figures.js";
import { TITLES, lesionBox, sceneOf } from "./scene.js";

const PAPER_MM = 88; // about how wide each picture prints

function figure(scene, layer) {
  const { photo, side } = layer;
  const [left, top, width, height] = scene.size ? lesionBox(scene) : [0, 0, photo.size.width, photo.size.height];
  const length = Math.max(width, height);
  const [x, y, unit] = [left + (width - length) / 2, top + (height - length) / 2, length / PAPER_MM];
  const borders = (scene.size ? scene.layers : [layer]).map((each) => each.border());
  const bar = layer.mmPerUnit ? [scaleBar([x + 4 * unit, y + length - 4 * unit], layer.mmPerUnit, length / 3, 3 * unit)] : [];
  const clipped = svg("svg", { viewBox: [x, y, length, length].join(" "), width: 100, height: 100 }, layer.picture(), ...borders, ...bar);
  const caption = html("figcaption", {}, html("b", {}, `${TITLES[side]}: ${shown(photo.name)}`), html("p", {}, photo.dicom ? patientText(photo.dicom) : ""));
  return html("figure", {}, caption, svg("svg", { viewBox: "0 0 100 100", role: "img", "aria-label": TITLES[side] }, clipped));
}

export function report(photos, result) {
  const scene = sceneOf(photos, result);
  const scales = scene.layers.map(({ side, photo }) => html("p", { class: "note" }, `${TITLES[side]}: ${scaleText(photo)}`));
  const model = result.after.model ?? result.before.model;
  const source = html("p", { class: "note" }, model ? `Model ${model.name} (${model.sha256.slice(0, 12)}).` : "");
  return [
    html("header", {}, html("h1", {}, "Comparison of two photos"), html("p", {}, printedNow())),
    html("div", { class: "verdict" }, ...verdict(result)),
    html("div", { class: "pictures" }, ...scene.layers.map((layer) => figure(scene, layer))),
    legend(),
    html("div", { class: "columns" }, html("section", {}, html("ul", {}, ...warnings(result)), ...notes(result)), html("section", {}, table(result), ...scales, source)),
    html("p", { class: "signature" }, ...["Patient and site", "Checked by", "Date"].map((text) => html("span", {}, text))),
    html("footer", {}, "lesionseg outlines and measures. This report is not a diagnosis and does not say what a change means."),
  ];
}

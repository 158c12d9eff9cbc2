// The printed page. It is kept up to date, so the browser's own Print command gives it too.

import { $, html, pathOf, setAttributes, setText, svg } from "./dom.js";
import { figureRows, rulerMark, scaleBar, sizeTiles } from "./figures.js";
import { bounds, clamp } from "./geometry.js";
import { shown } from "./names.js";
import { METHODS, patientText, printedNow, scaleText, verdict, warningsOf } from "./wording.js";

const PAPER_MM = { whole: 100, closeUp: 76 }; // about how wide each picture prints
const CLOSE_UP_ROOM = 1.35; // times the lesion's size

function notes(photo) {
  const [{ size, border }, { title, text }, { ofBorder, ofScale }] = [photo, verdict(photo), warningsOf(photo)];
  const { method, model, model_sha256: sha256, style } = border.origin;
  const parts = [METHODS[method], `model ${model} (${sha256?.slice(0, 12)})`, style].filter(Boolean);
  const source = method ? `Automatic method: ${parts.join(", ")}. ` : "";
  return [
    html("p", {}, html("b", {}, `${title}. `), text),
    html("ul", {}, ...[...ofBorder, ...(photo.scaleUsed ? ofScale : [])].map(({ message }) => html("li", {}, message))),
    html("p", {}, scaleText(photo)),
    html("p", { class: "note" }, `${source}Photo: ${size.width} × ${size.height} pixels.`),
  ];
}

/** [x, y, width, height] round the lesion: square, as far as the photo allows. */
function closeUpOf({ outlines, size }) {
  const box = bounds(outlines.flat());
  const side = CLOSE_UP_ROOM * Math.max(box[2] - box[0], box[3] - box[1]);
  const [[x, width], [y, height]] = [size.width, size.height].map((limit, axis) => {
    const length = Math.min(side, limit);
    return [clamp((box[axis] + box[axis + 2] - length) / 2, 0, limit - length), length];
  });
  return [x, y, width, height];
}

function draw(id, photo, [x, y, width, height], paperMm, withRuler) {
  const [unit, scale] = [Math.max(width, height) / paperMm, photo.scaleUsed];
  const line = (stroke, mm) =>
    svg("path", { d: pathOf(photo.outlines), fill: "none", stroke, "stroke-width": mm * unit, "stroke-linejoin": "round" });
  const [picture, marks] = $(id).querySelector("svg").children;
  setAttributes($(id), { viewBox: `0 0 ${width} ${height}` });
  setAttributes($(id).querySelector("svg"), { viewBox: [x, y, width, height].join(" "), width, height }); // it clips
  setAttributes(picture, { href: photo.url, ...photo.size });
  marks.replaceChildren(line("#002814", 0.6), line("#00ff82", 0.3));
  if (withRuler && scale?.ends) marks.append(rulerMark(scale.ends, scale.length_mm, 3 * unit, [width / 2, height / 2]));
  else if (scale) marks.append(scaleBar([x + 4 * unit, y + height - 4 * unit], scale.mm_per_pixel, width / 3, 3 * unit));
}

function fill(photo) {
  $("report-empty").hidden = Boolean(photo);
  $("report-body").hidden = !photo;
  if (!photo) return;
  setText($("report-name"), shown(photo.name));
  setText($("report-patient"), photo.dicom ? patientText(photo.dicom) : "");
  draw("report-whole", photo, [0, 0, photo.size.width, photo.size.height], PAPER_MM.whole, true);
  $("report-close-up").parentNode.hidden = !photo.outlines.length;
  if (photo.outlines.length) draw("report-close-up", photo, closeUpOf(photo), PAPER_MM.closeUp, false);
  $("report-sizes").replaceChildren(...sizeTiles(photo.result?.measurements));
  $("report-figures").replaceChildren(...figureRows(photo.result?.measurements));
  $("report-notes").replaceChildren(...notes(photo));
}

export function setUpReport(worklist) {
  worklist.onChange(() => {
    const photo = worklist.current?.ready ? worklist.current : null;
    fill(photo);
    $("print").disabled = !photo?.result;
  });
  addEventListener("beforeprint", () => {
    $("report-date").textContent = printedNow();
  });
  $("print").onclick = () => print();
}

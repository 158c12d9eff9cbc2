// The printed page. It is kept up to date, so the browser's own Print command gives it too.

import { $, html, pathOf, setAttributes } from "./dom.js";
import { figureRows, scaleBar, sizeTiles } from "./figures.js";
import { shown } from "./names.js";
import { METHODS, scaleText, verdict, warningsAt } from "./wording.js";

function notes(photo) {
  const { step, result, size } = photo;
  const { title, text } = verdict(photo);
  const source = `${METHODS[step.method]}, model ${result.model.name} (${result.model.sha256.slice(0, 12)})`;
  return [
    html("p", {}, html("b", {}, `${title}. `), text),
    html("ul", {}, ...warningsAt(photo, step).map(({ message }) => html("li", {}, message))),
    html("p", {}, scaleText(photo)),
    html("p", { class: "note" }, `Automatic method: ${source}. Photo: ${size.width} × ${size.height} pixels.`),
  ];
}

function fill(photo) {
  $("report-empty").hidden = Boolean(photo);
  $("report-body").hidden = !photo;
  setAttributes($("report-picture"), { href: photo?.url ?? null, ...photo?.size });
  $("report-name").textContent = shown(photo?.name ?? "");
  if (!photo) return;
  const { width, height } = photo.size;
  const unit = Math.max(width / 180, height / 115); // about a millimetre of paper
  setAttributes($("report-figure"), { viewBox: `0 0 ${width} ${height}` });
  setAttributes($("report-shadow"), { d: pathOf(photo.outlines), "stroke-width": 0.8 * unit });
  setAttributes($("report-border"), { d: pathOf(photo.outlines), "stroke-width": 0.4 * unit });
  const bar = photo.mmPerPixel ? [scaleBar([4 * unit, height - 5 * unit], photo.mmPerPixel, width / 4, 3 * unit)] : [];
  $("report-bar").replaceChildren(...bar);
  $("report-sizes").replaceChildren(...sizeTiles(photo.step.measured?.measurements));
  $("report-figures").replaceChildren(...figureRows(photo.step.measured?.measurements));
  $("report-notes").replaceChildren(...notes(photo));
}

export function setUpReport(worklist) {
  worklist.onChange(() => {
    const photo = worklist.current?.ready ? worklist.current : null;
    fill(photo);
    $("print").disabled = !photo?.step.measured;
  });
  addEventListener("beforeprint", () => {
    $("report-date").textContent = `Printed ${new Date().toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" })}`;
  });
  $("print").onclick = () => print();
}

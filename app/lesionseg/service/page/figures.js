// Pieces that the screen and the report both draw.

import { html, svg } from "./dom.js";
import { figures, sizes } from "./wording.js";

export function sizeTiles(measurements) {
  return sizes(measurements).map(([label, value, unit]) =>
    html("div", {}, html("dt", {}, label), html("dd", {}, value, " ", html("small", {}, unit))),
  );
}

export function figureRows(measurements) {
  return figures(measurements).flatMap(([label, value, meaning]) => [
    html("dt", {}, label, html("small", {}, meaning)),
    html("dd", {}, value),
  ]);
}

/** A bar of 1, 2 or 5 times a power of ten millimetres, at most `longest` units long, starting at x, y. */
export function scaleBar([x, y], mmPerUnit, longest, textSize) {
  const most = longest * mmPerUnit;
  const power = 10 ** Math.floor(Math.log10(most));
  const mm = Number((([5, 2].find((factor) => factor * power <= most) ?? 1) * power).toPrecision(1));
  const [length, pad] = [mm / mmPerUnit, textSize / 2];
  const width = Math.max(length, 4 * textSize) + 2 * pad;
  return svg(
    "g",
    { class: "scale-bar", transform: `translate(${x} ${y})` },
    svg("rect", { x: -pad, y: -4 * pad, width, height: 5.4 * pad, rx: pad / 2, "fill-opacity": 0.65 }),
    svg("rect", { width: length, height: pad / 2, fill: "white" }),
    svg("text", { y: -pad, "font-size": textSize, fill: "white" }, `${mm} mm`),
  );
}

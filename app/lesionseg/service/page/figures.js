// Pieces that the screen and the report both draw.

import { html, svg } from "./dom.js";
import { between, distance } from "./geometry.js";
import { figures, short, sizes } from "./wording.js";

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

/** The stretch of ruler that was read or marked, with a stop at each end. Its length is written on the side of `inwards`. */
export function rulerMark([a, b], mm, textSize, inwards) {
  const [middle, length] = [between(a, b, 0.5), distance(a, b) || 1];
  let across = [(a[1] - b[1]) / length, (b[0] - a[0]) / length];
  if (across[0] * (inwards[0] - middle[0]) + across[1] * (inwards[1] - middle[1]) < 0) across = across.map((value) => -value);
  const beside = (point, by) => point.map((value, axis) => value + across[axis] * by * textSize);
  // The line runs beside the stretch, so that the ruler's own strokes stay in sight.
  const d = `M${a}L${beside(a, 1.6)}M${b}L${beside(b, 1.6)}M${beside(a, 1.2)}L${beside(b, 1.2)}`;
  const [x, y] = beside(middle, 2.3 + 1.4 * Math.abs(across[0]));
  const text = { x, y, "font-size": textSize, "text-anchor": "middle", "dominant-baseline": "central", "paint-order": "stroke" };
  return svg(
    "g",
    { class: "ruler-mark", fill: "#ffd84a", stroke: "black", "stroke-linejoin": "round" },
    svg("path", { d, "stroke-width": textSize / 3.5, "stroke-opacity": 0.6 }),
    svg("path", { d, "stroke-width": textSize / 7, stroke: "#ffd84a" }),
    svg("text", { ...text, "stroke-width": textSize / 4, "font-weight": 600 }, `${short(mm)} mm`),
  );
}

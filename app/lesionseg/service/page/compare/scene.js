// Where each photo lies when the two are shown aligned: upright as in the later one, and square on the skin.

import { pathOf, svg } from "../dom.js";
import { bounds } from "../geometry.js";

export const SIDES = ["before", "after"];
export const TITLES = { before: "Before", after: "After" };
const LESION_ROOM = 1.5; // times the size of the two borders together

const moved = (matrix, [x, y]) => [matrix.a * x + matrix.c * y + matrix.e, matrix.b * x + matrix.d * y + matrix.f];

/** One photo, placed by `matrix`, with the border that it is compared by. */
class Layer {
  constructor(side, photo, outlines, matrix = new DOMMatrix()) {
    Object.assign(this, { side, photo, matrix });
    this.outlines = outlines.map((ring) => ring.map((point) => moved(matrix, point)));
  }

  get mmPerUnit() { return this.photo.mmPerPixel && this.photo.mmPerPixel / Math.hypot(this.matrix.a, this.matrix.b); }

  picture() {
    return svg("image", { href: this.photo.url, ...this.photo.size, preserveAspectRatio: "none", transform: this.matrix });
  }

  border() {
    const d = pathOf(this.outlines);
    return svg("g", {}, svg("path", { class: "shadow", d }), svg("path", { class: this.side === "after" ? "border" : "other-border", d }));
  }
}

/** A layer for each side; and the size of their plane if they share one. `result` is null while it is awaited. */
export function sceneOf(photos, result) {
  const outlines = (side) => result?.[side].outlines ?? photos[side].outlines;
  if (!result?.aligned) return { layers: SIDES.map((side) => new Layer(side, photos[side], outlines(side))), size: null };
  const [[[a, c, e], [b, d, f]], { size, pixelAspect }] = [result.transform, photos.after];
  const square = new DOMMatrix().scale(1, pixelAspect);
  const matrices = { before: square.multiply(new DOMMatrix([a, b, c, d, e, f])), after: square };
  return {
    layers: SIDES.map((side) => new Layer(side, photos[side], outlines(side), matrices[side])),
    size: { width: size.width, height: size.height * pixelAspect },
  };
}

/** [x, y, width, height] round both borders, or of the whole plane if there is none. */
export function lesionBox({ layers, size }) {
  const points = layers.flatMap((layer) => layer.outlines.flat());
  if (!points.length) return [0, 0, size.width, size.height];
  const [left, top, right, bottom] = bounds(points);
  const [width, height] = [LESION_ROOM * (right - left), LESION_ROOM * (bottom - top)];
  return [(left + right - width) / 2, (top + bottom - height) / 2, width, height];
}

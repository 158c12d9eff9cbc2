// Drawing a whole border, or a new stretch of one: freehand or point by point.

import { notify } from "../dom.js";
import { distance, inFrame, nearest, signedArea, spliced, tidied } from "../geometry.js";
import { AimedTool, SNAP_PX } from "./tool.js";

const POINT_SPACING_PX = 3;
const LEAST_STROKE_PX = 10;
const LEAST_AREA_PX = 64;
const WIDEST_GAP = 0.3; // between the ends of a freehand loop, as a share of its length

export class Draw extends AimedTool {
  #points = [];
  #placed = 0; // how many points there were when the pointer went down
  #hovered = null;

  get busy() { return this.#points.length > 0; }
  get unfinished() { return this.#placed > 0; }

  hint(byKeyboard) {
    if (byKeyboard) return "Arrows aim, Space places a point, Enter finishes, Backspace takes a point back.";
    if (this.unfinished) return "Go on round the lesion. End on the first point, or choose Finish.";
    return this.photo.outlines.length
      ? "Draw from the border back to the border to replace that part, or draw all the way round."
      : "Draw round the lesion in one stroke, or point by point.";
  }

  place(point) {
    this.#placed = this.#points.push(inFrame(point, this.photo.size));
  }

  hover(point) { this.#hovered = point; }

  press(point) {
    this.#hovered = null;
    this.#points.push(inFrame(point, this.photo.size));
    return true;
  }

  drag(point) {
    const next = inFrame(point, this.photo.size);
    if (distance(next, this.#points.at(-1)) >= this.onPhoto(POINT_SPACING_PX)) this.#points.push(next);
  }

  release() {
    const points = this.#points;
    const lengthOf = (path) => path.slice(1).reduce((sum, point, index) => sum + distance(point, path[index]), 0);
    const isStroke = lengthOf(points.slice(this.#placed)) >= this.onPhoto(LEAST_STROKE_PX);
    if (!isStroke) points.length = this.#placed + 1;
    this.#placed = points.length;
    const gap = distance(points[0], points.at(-1));
    const closed = isStroke ? gap < WIDEST_GAP * lengthOf(points) : points.length > 3 && gap < this.onPhoto(SNAP_PX / 2);
    if (closed || (isStroke && this.#joinedRing() !== null)) this.finish();
  }

  interrupt() { this.#points.length = this.#placed; }

  key(event) {
    if (event.key === "Enter" && this.busy) {
      this.finish();
    } else if (event.key === "Backspace") {
      this.#points.pop();
      this.#placed = this.#points.length;
    } else {
      return super.key(event);
    }
    return true;
  }

  /** The ring that both ends of the line lie on, if any. */
  #joinedRing() {
    const [first, last] = [0, -1].map((end) => nearest(this.photo.outlines, this.#points.at(end)));
    return first && first.ring === last.ring && Math.max(first.gap, last.gap) <= this.onPhoto(SNAP_PX) ? first.ring : null;
  }

  finish() {
    const [{ outlines, size }, joined] = [this.photo, this.#joinedRing()];
    const ring = tidied(joined === null ? this.#points : spliced(outlines[joined], this.#points), size);
    if (this.#points.length > 1 && ring && Math.abs(signedArea(ring)) * this.viewport.zoom ** 2 >= LEAST_AREA_PX) {
      this.photo.change({ drawn: joined === null ? [ring] : outlines.with(joined, ring) });
    } else {
      notify("That does not enclose anything yet. Add more points, or cancel.");
    }
  }

  marks(byKeyboard) {
    if (!this.busy) return super.marks(byKeyboard);
    const next = byKeyboard ? this.aim : this.#hovered;
    const line = this.line(next ? [...this.#points, next] : this.#points);
    return [line, this.dot(this.#points[0]), this.dot(this.#points.at(-1)), ...super.marks(byKeyboard)];
  }
}

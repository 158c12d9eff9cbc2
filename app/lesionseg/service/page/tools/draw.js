// Drawing a whole border, or a new stretch of one: freehand or point by point.

import { notify } from "../dom.js";
import { area, distance, inFrame, nearest, tidied } from "../geometry.js";
import { lengthOf, meaningOfPoints, meaningOfStroke } from "./strokes.js";
import { AimedTool, SNAP_PX } from "./tool.js";

const POINT_SPACING_PX = 3;
const LEAST_STROKE_PX = 10;
const LEAST_AREA_PX = 64;

/** The strokes and points so far belong to the photo, so that they outlast the tool. */
export class Draw extends AimedTool {
  #stroke = null; // while the pointer is down
  #hovered = null;

  get #placed() { return this.photo.sketch.strokes.flat(); }
  get #snap() { return this.onPhoto(SNAP_PX); }
  get #isStroke() { return lengthOf(this.#stroke) >= this.onPhoto(LEAST_STROKE_PX); }
  get busy() { return Boolean(this.#stroke); }

  /** What letting go, or else Finish, would make of the drawing. */
  get #meaning() {
    const [placed, { outlines }] = [this.#placed, this.photo];
    if (this.#stroke) return this.#isStroke ? meaningOfStroke([...placed, ...this.#stroke], outlines, this.#snap) : null;
    return placed.length > 1 ? meaningOfPoints(placed, outlines, this.#snap, false) : null;
  }

  #outlinesWith(ring, replaces) { return replaces === null ? [ring] : this.photo.outlines.with(replaces, ring); }

  get preview() {
    const meaning = this.#meaning;
    return meaning && this.#outlinesWith(meaning.ring, meaning.replaces);
  }

  hint(byKeyboard) {
    const [[first], { outlines }] = [this.#placed, this.photo];
    if (byKeyboard) return "Arrows aim, Space places a point, Enter finishes, Backspace takes a point back.";
    if (this.#stroke) return "The shaded area is the lesion that you get when you let go.";
    if (first && nearest(outlines, first)?.gap <= this.#snap) {
      return "Go on until you are back on the border, then choose Finish to get the shaded area.";
    }
    if (first) return "Go on round the lesion. End on the first point, or choose Finish to get the shaded area.";
    return outlines.length
      ? "Draw from the border back to the border to replace that part, or draw a loop for a new border."
      : "Draw round the lesion in one stroke, or point by point.";
  }

  #add(stroke) {
    this.photo.setSketch([...this.photo.sketch.strokes, stroke]);
  }

  place(point) { this.#add([inFrame(point, this.photo.size)]); }
  hover(point) { this.#hovered = point; }

  press(point) {
    this.#hovered = null;
    this.#stroke = [inFrame(point, this.photo.size)];
    return true;
  }

  drag(point) {
    const next = inFrame(point, this.photo.size);
    if (distance(next, this.#stroke.at(-1)) >= this.onPhoto(POINT_SPACING_PX)) this.#stroke.push(next);
  }

  release() {
    const [stroke, isStroke, meaning, placed] = [this.#stroke, this.#isStroke, this.#meaning, this.#placed];
    this.interrupt();
    const isOn = (point) => distance(stroke[0], point) < this.#snap / 2;
    if (isStroke) {
      if (!meaning || !this.#commit(meaning)) this.#add(stroke);
    } else if (placed.length > 2 && isOn(placed[0])) {
      this.#commit(meaningOfPoints(placed, this.photo.outlines, this.#snap, true));
    } else {
      this.#add([stroke[0]]);
    }
  }

  interrupt() { this.#stroke = null; }

  key(event) {
    if (!this.#placed.length) return super.key(event);
    if (event.key === "Enter") this.finish();
    else if (event.key === "Backspace") this.photo.undo();
    else return super.key(event);
    return true;
  }

  finish() { this.#commit(this.#meaning ?? { ring: [] }); }

  #commit({ ring, replaces, otherPart }) {
    const { photo } = this;
    const { border } = photo;
    const [kept, other] = [ring, otherPart ?? []].map((points) => {
      const tidy = tidied(points, photo.size);
      const isLargeEnough = tidy && area(tidy) * this.viewport.zoom ** 2 >= LEAST_AREA_PX;
      return isLargeEnough ? border.withOutlines(this.#outlinesWith(tidy, replaces), replaces === null) : null;
    });
    if (kept) {
      kept.otherPart = other;
      photo.setSketch([]);
      photo.change(kept);
    } else {
      notify("That does not enclose anything yet. Add more points, or cancel.");
    }
    return Boolean(kept);
  }

  marks(byKeyboard) {
    const next = this.#stroke ?? [byKeyboard ? this.aim : this.#hovered].filter((point) => point && this.#placed.length);
    const line = [...this.#placed.slice(-1), ...next];
    return [...(next.length ? [this.line(line)] : []), ...super.marks(byKeyboard)];
  }
}

// Marking a known length.

import { distance, inFrame } from "../geometry.js";
import { AimedTool, SNAP_PX } from "./tool.js";

const SHORTEST_PX = 8;
const MM_PER_PIXEL = { least: 1e-6, most: 1000 }; // the service's limits

export class Scale extends AimedTool {
  #ends = [];
  #before = null; // the ends when the pointer went down, while it is down
  #moving = 0;
  #hovered = null;

  get busy() { return this.#ends.length > 0; }
  get marked() { return this.#ends.length === 2 && !this.#before; }

  hint(byKeyboard) {
    if (this.marked) return "How long is the marked line? Its ends can still be dragged.";
    const what = this.busy ? "the other end" : "both ends of a known length on the ruler";
    return byKeyboard ? `Aim with the arrows and press Space at ${what}.` : `Mark ${what}. A longer line is more exact.`;
  }

  #dropIfTooShort() {
    if (this.#ends.length === 2 && distance(...this.#ends) < this.onPhoto(SHORTEST_PX)) this.#ends.pop();
  }

  place(point) {
    this.#ends = this.#ends.length === 1 ? [this.#ends[0], point] : [point];
    this.#dropIfTooShort();
  }

  hover(point) { this.#hovered = point; }

  press(point) {
    const grabbed = this.marked ? this.#ends.findIndex((end) => distance(end, point) < this.onPhoto(SNAP_PX)) : -1;
    this.#before = this.#ends;
    this.#moving = grabbed < 0 ? 1 : grabbed;
    if (grabbed < 0) {
      const end = inFrame(point, this.photo.size);
      this.#ends = [this.#ends.length === 1 ? this.#ends[0] : end, end];
    }
    return true;
  }

  drag(point) { this.#ends = this.#ends.with(this.#moving, inFrame(point, this.photo.size)); }

  release() {
    this.#before = this.#hovered = null;
    this.#dropIfTooShort();
  }

  interrupt() { [this.#ends, this.#before] = [this.#before, null]; }

  /** False if `text` is not a usable length. A decimal comma is understood. */
  setLength(text) {
    const mm = Number(text.replace(",", ".").replace(/mm\s*$/i, ""));
    const mmPerPixel = mm / distance(...this.#ends.map(([x, y]) => [x, y * this.photo.pixelAspect]));
    const usable = mmPerPixel >= MM_PER_PIXEL.least && mmPerPixel <= MM_PER_PIXEL.most;
    if (usable) this.photo.setScale({ source: "marked", mm_per_pixel: mmPerPixel, ends: this.#ends, length_mm: mm });
    return usable;
  }

  marks(byKeyboard) {
    const ends = this.#ends;
    const next = ends.length === 1 && (byKeyboard ? this.aim : this.#hovered);
    const line = ends.length ? [this.line(next ? [...ends, next] : ends, "ruler")] : [];
    return [...line, ...ends.map((end) => this.dot(end, "ruler")), ...super.marks(byKeyboard)];
  }
}

// Zoom and pan: where the photo's pixels lie on the stage.

import { clamp } from "./geometry.js";

const MARGIN_PX = 12;
const MOST_ZOOM = 24; // times the whole photo

export class Viewport {
  #size = { width: 1, height: 1 };
  #room = [1, 1];
  #magnified = 1;
  #centre = [0, 0]; // the point of the photo at the middle of the stage
  #changed;

  constructor(element, changed) {
    this.#changed = changed;
    new ResizeObserver(() => {
      this.#room = [element.clientWidth, element.clientHeight];
      changed();
    }).observe(element);
  }

  get room() { return this.#room; }
  get centre() { return this.#centre; }

  /** Screen pixels for each of the photo's. */
  get zoom() {
    const [width, height] = this.#room.map((side) => Math.max(1, side - 2 * MARGIN_PX));
    return this.#magnified * Math.min(width / this.#size.width, height / this.#size.height);
  }

  toScreen(point) { return point.map((value, axis) => (value - this.#centre[axis]) * this.zoom + this.#room[axis] / 2); }
  toPhoto(point) { return point.map((value, axis) => (value - this.#room[axis] / 2) / this.zoom + this.#centre[axis]); }

  fit(size = this.#size) {
    this.#size = size;
    this.#magnified = 1;
    this.#centre = [size.width / 2, size.height / 2];
    this.#changed();
  }

  /** Moves the photo by screen pixels, but never so far that it leaves a needless gap. */
  pan(by) {
    this.#centre = [this.#size.width, this.#size.height].map((side, axis) => {
      const half = Math.min(side / 2, (this.#room[axis] / 2 - MARGIN_PX) / this.zoom);
      return clamp(this.#centre[axis] - by[axis] / this.zoom, half, side - half);
    });
    this.#changed();
  }

  /** The point of the photo at screen position `at` stays there. */
  zoomBy(factor, at = this.toScreen(this.#centre)) {
    const held = this.toPhoto(at);
    this.#magnified = clamp(this.#magnified * factor, 1, MOST_ZOOM);
    this.pan(this.toScreen(held).map((value, axis) => at[axis] - value));
  }

  reveal(point) {
    const inset = 4 * MARGIN_PX;
    this.pan(this.toScreen(point).map((value, axis) => clamp(value, inset, this.#room[axis] - inset) - value));
  }
}

// Pulling a stretch of the border.

import { $ } from "../dom.js";
import { distance, inFrame, nearest, pointAlong, pulled, signedArea, startingAt, subdivided, tidied } from "../geometry.js";
import { ARROWS, Tool } from "./tool.js";

const GRAB_PX = 28;
const LEAST_DRAG_PX = 6; // a shorter drag is a slip of the hand
const EDGE_PX = 4;
const WALK_PX = 24;
const PUSH_PX = 4;

export class Adjust extends Tool {
  #held = null;
  #hovered = null;

  get busy() { return Boolean(this.#held); }
  get #reach() { return this.onPhoto($("reach").valueAsNumber); }

  hint(byKeyboard) {
    if (!this.photo.outlines.length) return "There is no border to adjust. Choose Draw to make one.";
    return byKeyboard
      ? "Left and right go along the border; up pushes it out, down pulls it in."
      : "Drag the border to where it belongs. Zoom in for finer changes.";
  }

  #near(point) {
    const place = nearest(this.photo.outlines, point);
    return place?.gap <= this.onPhoto(GRAB_PX) ? place : null;
  }

  #ringFrom(place) { return startingAt(this.photo.outlines[place.ring], place); }

  #pulled(place, by) {
    return pulled(subdivided(this.#ringFrom(place), this.onPhoto(EDGE_PX)), by, this.#reach);
  }

  #commit(place, points) {
    const ring = tidied(points, this.photo.size);
    if (ring) this.photo.change(this.photo.border.withOutlines(this.photo.outlines.with(place.ring, ring)));
  }

  hover(point) { this.#hovered = point && this.#near(point); }

  press(point) {
    const place = !this.photo.border.pending && this.#near(point); // an awaited border would change under the hand
    this.#held = place && { place, from: point };
    return Boolean(place);
  }

  drag(point) {
    const { place, from } = this.#held;
    this.outlines = null;
    if (distance(point, from) < this.onPhoto(LEAST_DRAG_PX)) return;
    const ring = this.#pulled(place, [point[0] - from[0], point[1] - from[1]]);
    this.outlines = this.photo.outlines.with(place.ring, ring.map((moved) => inFrame(moved, this.photo.size)));
  }

  release() {
    const [{ place }, outlines] = [this.#held, this.outlines];
    this.interrupt();
    if (outlines) this.#commit(place, outlines[place.ring]);
  }

  interrupt() { this.#held = this.#hovered = this.outlines = null; }

  get #aimed() { return nearest(this.photo.outlines, this.aim ?? this.viewport.centre); }

  key({ key, shiftKey }) {
    const place = key in ARROWS && this.#aimed;
    if (!place) return false;
    const [ring, [right, down]] = [this.#ringFrom(place), ARROWS[key]];
    const clockwise = Math.sign(signedArea(ring));
    if (right) {
      this.aim = pointAlong(ring, right * clockwise * this.onPhoto(shiftKey ? PUSH_PX : WALK_PX));
    } else {
      const [before, after] = [-1, 1].map((way) => pointAlong(ring, way * clockwise * this.onPhoto(2 * EDGE_PX)));
      const outwards = (-down * this.onPhoto(shiftKey ? 1 : PUSH_PX)) / (distance(before, after) || 1);
      const points = this.#pulled(place, [(after[1] - before[1]) * outwards, (before[0] - after[0]) * outwards]);
      this.aim = inFrame(points[0], this.photo.size);
      this.#commit(place, points);
    }
    this.viewport.reveal(this.aim);
    return true;
  }

  marks(byKeyboard) {
    if (this.outlines) return [this.dot(this.outlines[this.#held.place.ring][0])];
    const place = byKeyboard ? this.#aimed : this.#hovered;
    if (!place) return [];
    const ring = this.#ringFrom(place);
    const stretch = Array.from({ length: 33 }, (_, index) => pointAlong(ring, (index / 16 - 1) * this.#reach));
    return [this.line(stretch), this.dot(place.point)];
  }
}

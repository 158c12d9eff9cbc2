// What the viewer asks of a tool. A tool serves one border of one photo and is then thrown away.

import { svg } from "../dom.js";
import { contains, inFrame } from "../geometry.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const SNAP_PX = 18;
const PAN_STEP_PX = 60;
const AIM_STEP_PX = 10;

/** The Move tool, and the base of the others. Points are in the photo's pixels. */
export class Tool {
  outlines = null; // the border to show in place of the photo's during a change
  aim = null; // where the keyboard points

  constructor(photo, viewport, aim = null) {
    Object.assign(this, { photo, viewport, aim });
  }

  /** Whether there is a gesture under way for Escape to drop. */
  get busy() { return false; }

  /** The border that finishing the gesture would give, to shade over the photo's own. */
  get preview() { return null; }

  hint(byKeyboard) {
    return byKeyboard
      ? "Arrows move the photo; + and - zoom. Press F, A or D to correct the border."
      : "Scroll or pinch to zoom, drag to move. Choose Fix, Adjust or Draw to correct the border.";
  }

  /** True if the tool takes the drag that begins here; otherwise it moves the photo. */
  press() { return false; }
  drag() {}
  release() {}
  hover() {}
  /** A press that the tool did not take, and that did not move. It picks another lesion; true if there was one. */
  click(point) {
    const other = this.otherLesionAt(point);
    if (other) this.photo.outlineAt(other.at);
    return Boolean(other);
  }

  otherLesionAt(point) {
    const { border, outlines } = this.photo;
    return contains(outlines, point) ? undefined : border.others.find((other) => contains(other.outlines, point));
  }

  /** The drag turned out to be the start of a pinch. */
  interrupt() {}
  marks() { return []; }

  /** True if the tool used the key. */
  key({ key, shiftKey }) {
    if (key in ARROWS) this.viewport.pan(ARROWS[key].map((way) => -way * (shiftKey ? AIM_STEP_PX : PAN_STEP_PX)));
    return key in ARROWS;
  }

  /** A length on screen, in the photo's pixels. */
  onPhoto(screenPixels) { return screenPixels / this.viewport.zoom; }

  dot(point, kind = "") {
    const [cx, cy] = this.viewport.toScreen(point);
    return svg("circle", { class: `dot ${kind}`, cx, cy, r: 5 });
  }

  line(points, kind = "") {
    const d = `M${points.map((point) => this.viewport.toScreen(point)).join("L")}`;
    return svg("g", {}, svg("path", { class: "shadow", d }), svg("path", { class: `line ${kind}`, d }));
  }
}

/** A tool whose points the keyboard places with a crosshair. */
export class AimedTool extends Tool {
  key({ key, shiftKey }) {
    if (key !== " " && !(key in ARROWS)) return false;
    this.aim ??= this.viewport.centre;
    if (key === " ") {
      this.place(this.aim);
    } else {
      const step = this.onPhoto(shiftKey ? 1 : AIM_STEP_PX);
      this.aim = inFrame(this.aim.map((value, axis) => value + ARROWS[key][axis] * step), this.photo.size);
      this.viewport.reveal(this.aim);
    }
    return true;
  }

  marks(byKeyboard) {
    if (!byKeyboard) return [];
    const d = `M${this.viewport.toScreen(this.aim ?? this.viewport.centre)}m-14 0h10m8 0h10m-14 -14v10m0 8v10`;
    return [svg("path", { class: "shadow", d }), svg("path", { class: "line", d })];
  }
}

// Aligning by hand: the person marks the same spots in both photos.

import { svg } from "../dom.js";
import { distance, inFrame } from "../geometry.js";
import { AimedTool, SNAP_PX, Tool } from "../tools/tool.js";

const MOST_MARKS = 20;

export class Look extends Tool {
  click() {}
}

/** Edits `spots`, one photo's marks, in place. A mark can be dragged. */
export class Mark extends AimedTool {
  #held = -1;

  constructor(photo, viewport, spots) {
    super(photo, viewport);
    this.spots = spots;
  }

  place(point) {
    if (this.spots.length < MOST_MARKS) this.spots.push(inFrame(point, this.photo.size));
  }

  click(point) { this.place(point); }
  drag(point) { this.spots[this.#held] = inFrame(point, this.photo.size); }

  press(point) {
    this.#held = this.spots.findIndex((spot) => distance(spot, point) < this.onPhoto(SNAP_PX));
    return this.#held >= 0;
  }

  key(event) {
    if (event.key !== "Backspace") return super.key(event);
    this.spots.pop();
    return true;
  }

  marks(byKeyboard) {
    const numbered = this.spots.map((spot, index) => {
      const [x, y] = this.viewport.toScreen(spot);
      return svg("g", { class: "spot" }, this.dot(spot, "ruler"), svg("text", { x: x + 9, y: y - 7 }, index + 1));
    });
    return [...numbered, ...super.marks(byKeyboard)];
  }
}

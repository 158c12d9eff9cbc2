// Correcting the border with a click on where it belongs.

import { distance, nearest, pulled, startingAt, subdivided, tidied } from "../geometry.js";
import { AimedTool, SNAP_PX } from "./tool.js";

const MOST_POINTS = 20; // the service's limit
const SAME_CLICK_PX = 2;
const EDGE_PX = 4;
const LEAST_REACH_PX = 70;
const REACH_PER_GAP = 2.5;

export class Fix extends AimedTool {
  #hovered = null;

  hint(byKeyboard) {
    const click = byKeyboard ? "Aim with the arrows and press Space" : "Click";
    if (!this.photo.outlines.length) return `${click} on the lesion to outline it, or choose Draw.`;
    if (this.#hovered) return "Click to outline this lesion instead.";
    const others = this.photo.border.others.length ? ", or inside a faint outline to pick that lesion" : "";
    return `${click} on the true border wherever the green line is wrong${others}.`;
  }

  hover(point) { this.#hovered = point && this.otherLesionAt(point); }
  place(point) { this.click(point, {}); }

  click(point, { shiftKey }) {
    const { photo } = this;
    const isOnPhoto = Math.min(...point) >= 0 && point[0] < photo.size.width && point[1] < photo.size.height;
    if (!isOnPhoto || super.click(point)) return;
    if (shiftKey || !photo.outlines.length) return photo.outlineAt(point);
    if (photo.recipe.points.some((old) => distance(old, point) < this.onPhoto(SAME_CLICK_PX))) return;
    // A point close to an earlier one is a second try at it.
    const points = [...photo.recipe.points.filter((old) => distance(old, point) > this.onPhoto(SNAP_PX)), point];
    if (photo.border.followsRecipe && points.length <= MOST_POINTS) photo.ask({ points });
    else this.#pullTo(point);
  }

  /** A model would start again from its own border, so one that was shaped by hand is only bent. */
  #pullTo(point) {
    const { outlines, border, size } = this.photo;
    const place = nearest(outlines, point);
    const reach = Math.max(this.onPhoto(LEAST_REACH_PX), REACH_PER_GAP * place.gap);
    const fine = subdivided(startingAt(outlines[place.ring], place), this.onPhoto(EDGE_PX));
    const ring = tidied(pulled(fine, [point[0] - place.point[0], point[1] - place.point[1]], reach), size);
    if (ring) this.photo.change(border.withOutlines(outlines.with(place.ring, ring)));
  }

  marks(byKeyboard) {
    const lit = (this.#hovered?.outlines ?? []).map((ring) => this.line([...ring, ring[0]]));
    return [...lit, ...this.photo.recipe.points.map((point) => this.dot(point)), ...super.marks(byKeyboard)];
  }
}

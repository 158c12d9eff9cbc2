// The open photos: their order, their turn to be outlined, and which is shown.

import { Border, DEFAULT_RECIPE } from "./border.js";
import { NOTICE_MS } from "./dom.js";
import { Earlier } from "./earlier.js";

const AT_ONCE = 2;
const RANKS = { failed: 1, ready: 2, working: 3, waiting: 3 };
const NOT_THE_FILES_FAULT = ["unauthorized", "unreachable", "overloaded", "timeout"];

export class Worklist {
  photos = [];
  current = null;
  comparing = false;
  recipe = DEFAULT_RECIPE; // for photos that are yet to be outlined
  earlier = new Earlier();
  /** Whether a batch may open its doubtful photo, as it does until the person starts to work. */
  leading = false;
  #running = 0;
  #listeners = [];
  #underReview = null; // { photo, confidence } keeps its place while shown, so that the next photo is the next to review

  onChange(listener) { this.#listeners.push(listener); }

  get isWorking() { return this.photos.some(({ state }) => state === "waiting" || state === "working"); }

  changed = () => {
    if (this.leading) this.#lead();
    const { current } = this;
    if (current?.needsReview) this.#underReview = { photo: current, confidence: current.confidence };
    else if (this.#underReview?.photo !== current) this.#underReview = null;
    for (const listener of this.#listeners) listener();
  };

  /** While the batch runs, the first doubtful photo stays open; at its end, the least sure opens. */
  #lead() {
    this.leading = this.isWorking;
    if (this.leading && this.current?.needsReview) return;
    const order = this.ordered;
    const fallback = this.current?.state === "failed" && order.find((photo) => photo.ready);
    this.current = order.find((photo) => photo.needsReview) ?? (fallback || this.current);
  }

  /** Those that need review first, the least sure on top; the rest as they were added. */
  get ordered() {
    const place = (photo) => {
      if (photo.needsReview) return [0, photo.confidence ?? 0];
      return photo === this.#underReview?.photo ? [0, this.#underReview.confidence ?? 0] : [RANKS[photo.state], 0];
    };
    const places = new Map(this.photos.map((photo) => [photo, place(photo)]));
    return this.photos.toSorted((a, b) => places.get(a)[0] - places.get(b)[0] || places.get(a)[1] - places.get(b)[1]);
  }

  add(photos) {
    this.photos.push(...photos);
    this.current = photos[0] ?? this.current;
    this.leading = photos.length > 1;
    this.changed();
    this.#work();
  }

  select(photo) {
    this.current = photo;
    this.leading = false;
    this.changed();
  }

  selectNext(by) {
    const order = this.ordered;
    this.select(order[order.indexOf(this.current) + by] ?? this.current);
  }

  /** False if no other photo needs review. */
  selectDoubtful() {
    const next = this.ordered.find((photo) => photo.needsReview && photo !== this.current);
    if (next) this.select(next);
    return Boolean(next);
  }

  /** Gives a function that puts the photo back, for as long as a notice lasts. */
  remove(photo) {
    const [order, index] = [this.ordered, this.photos.indexOf(photo)];
    this.photos.splice(index, 1);
    this.select(order[order.indexOf(photo) + 1] ?? order[order.indexOf(photo) - 1] ?? null);
    const release = setTimeout(() => photo.release(), 2 * NOTICE_MS);
    return () => {
      clearTimeout(release);
      this.photos.splice(index, 0, photo);
      this.select(photo);
      this.#work();
    };
  }

  /** Tries the photos again, with all that failed for a cause outside their file. */
  retry(...photos) {
    for (const photo of this.photos) {
      if (!photo.error || !(photos.includes(photo) || NOT_THE_FILES_FAULT.includes(photo.error.code))) continue;
      if (photo.ready) photo.measure();
      else if (photo.state === "failed") photo.state = "waiting";
    }
    this.changed();
    this.#work();
  }

  compare(on) {
    this.comparing = on;
    this.changed();
  }

  #work() {
    while (this.#running < AT_ONCE) {
      const next = [this.current, ...this.photos].find((photo) => photo?.state === "waiting");
      if (!next) return;
      this.#load(next);
    }
  }

  #begin = async (photo) => {
    const step = await this.earlier.firstStep(photo, this.photos);
    return step ?? { border: new Border({ recipe: this.recipe, pending: true }), checked: false };
  };

  async #load(photo) {
    const { recipe } = this;
    this.#running++;
    await photo.load(this.#begin);
    this.#running--;
    if (photo.ready && photo.recipe === recipe && recipe !== this.recipe) photo.ask(this.recipe); // chosen meanwhile
    if (photo.ready) this.earlier.applyTo(photo, this.photos);
    if (photo.state === "failed" && photo.error.code === "unauthorized") {
      // One "Not now" answers for every photo in the queue.
      for (const other of this.photos) if (other.state === "waiting") other.fail(photo.error);
      this.changed();
    }
    this.#work();
  }
}

// The open photos: their order, their turn to be outlined, and which is shown.

import { unused } from "./names.js";
import { Photo } from "./photo.js";

const AT_ONCE = 2;
const RANKS = { failed: 1, ready: 2, working: 3, waiting: 3 };

export class Worklist {
  photos = [];
  current = null;
  comparing = false;
  #running = 0;
  #listeners = [];
  #underReview = null; // keeps its place while shown, so that the next photo is the next to review

  onChange(listener) { this.#listeners.push(listener); }

  changed = () => {
    if (this.#underReview !== this.current) this.#underReview = this.current?.needsReview ? this.current : null;
    for (const listener of this.#listeners) listener();
  };

  /** Those that need review first, the least sure on top; the rest as they were added. */
  get ordered() {
    const rank = (photo) => (photo.needsReview || photo === this.#underReview ? 0 : RANKS[photo.state]);
    return this.photos.toSorted(
      (a, b) => rank(a) - rank(b) || (rank(a) ? 0 : a.found.unet.confidence - b.found.unet.confidence),
    );
  }

  add(files) {
    const first = this.photos.length;
    for (const file of files) this.photos.push(new Photo(file, unused(file.name, this.photos), this.changed));
    this.select(this.photos[first] ?? this.current);
    this.#work();
  }

  select(photo) {
    this.current = photo;
    this.changed();
  }

  selectNext(by) {
    const order = this.ordered;
    this.select(order[order.indexOf(this.current) + by] ?? this.current);
  }

  remove(photo) {
    const order = this.ordered;
    const index = order.indexOf(photo);
    this.photos = this.photos.filter((other) => other !== photo);
    this.select(order[index + 1] ?? order[index - 1] ?? null);
    photo.release();
  }

  /** The photo, and any that failed for the same cause outside the file. */
  retry(photo) {
    const { code } = photo.error;
    const shared = ["unauthorized", "unreachable", "overloaded"].includes(code);
    for (const other of this.photos) {
      if (other === photo || (shared && other.state === "failed" && other.error.code === code)) other.state = "waiting";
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

  async #load(photo) {
    this.#running++;
    await photo.load();
    this.#running--;
    if (!this.photos.includes(photo)) photo.release();
    if (photo.state === "failed" && photo.error.code === "unauthorized") {
      // One "Not now" answers for every photo in the queue.
      for (const other of this.photos) if (other.state === "waiting") other.fail(photo.error);
      this.changed();
    }
    this.#work();
  }
}

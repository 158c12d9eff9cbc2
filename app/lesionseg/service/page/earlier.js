// Work that came with the photos: saved reviews, masks, and a folder run's results. It waits here for its photo.

import { Border, DEFAULT_RECIPE } from "./border.js";
import { notify } from "./dom.js";
import { endAlike, shown } from "./names.js";
import { stepOf } from "./review-file.js";

const SAME_SCALE = 0.002; // relative
const ROUNDING = 1e-5; // relative: a row has six digits
const READ_ANEW = ["dicom", "ruler"];

/** A stroke that keeps the area still moves the centroid. */
function isAsInRow(measurements, figures) {
  const agrees = ([name, value]) => Math.abs(measurements[name] - value) <= ROUNDING * value;
  return measurements.area_px === figures.area_px && Object.entries(figures).every(agrees);
}

export class Earlier {
  /** The entries of saved reviews whose photos have not come. They are saved again with the open photos. */
  entries = [];
  #masks = new WeakMap();
  #claimed = new WeakMap(); // each photo's entry
  #readScales = new WeakMap();

  addReview(entries) {
    const isReplaced = (old) => entries.some(({ file, sha256 }) => file === old.file && sha256 === old.sha256);
    this.entries = [...this.entries.filter((old) => !isReplaced(old)), ...entries];
  }

  /** `result` is what a table says of the mask: { origin, figures, mm_per_pixel, sha256 }, or null. */
  addMask(photo, file, result) {
    const stamp = JSON.stringify([file.name, file.size, file.lastModified, result]);
    if (stamp !== this.#masks.get(photo)?.stamp) this.#masks.set(photo, { file, result, stamp, isNew: true });
  }

  /** By content. The name only chooses among copies of one photo. */
  #claim(photo, photos) {
    const copies = this.entries.filter(({ sha256 }) => sha256 === photo.sha256);
    const twins = photos.filter(({ file }) => file.size === photo.file.size); // some have no checksum yet
    const entry =
      copies.find(({ file }) => file === photo.name) ??
      copies.find(({ file }) => endAlike(file, photo.name)) ??
      copies.find(({ file }) => !twins.some(({ name }) => endAlike(file, name)));
    this.entries = this.entries.filter((other) => other !== entry);
    if (!entry && this.entries.some(({ file }) => file === photo.name)) {
      notify(`${shown(photo.name)} is not the photo that the review was saved for, so its border was not restored.`);
    }
    const isNew = entry && JSON.stringify(entry) !== JSON.stringify(this.#claimed.get(photo));
    if (isNew) this.#claimed.set(photo, entry);
    return isNew ? entry : undefined; // adding a folder again must not undo the work done since
  }

  #fromEntry(photo, entry) {
    const isRead = READ_ANEW.includes(entry.scale?.source);
    if (isRead) this.#readScales.set(photo, entry.scale);
    return { step: stepOf(entry), scale: isRead ? null : entry.scale };
  }

  async #fromMask(photo, { file, result }) {
    if (result?.sha256 && result.sha256 !== photo.sha256) throw new Error("The photo has changed since the mask was made.");
    const { origin, mm_per_pixel } = result ?? {};
    const scale = mm_per_pixel ? { source: "copied", mm_per_pixel, from: "the table of results" } : null;
    const { method, model, style } = { ...DEFAULT_RECIPE, ...origin };
    const recipe = { ...DEFAULT_RECIPE, method, model, style };
    const wasChecked = origin?.provenance === "checked";
    const isModels = wasChecked || origin?.provenance === "automatic";
    const stated = wasChecked ? { ...origin, provenance: "automatic" } : origin;
    let border = new Border({ recipe, origin: stated, mask: file, edited: !isModels, pending: true });
    const { measurements } = await border.measure(photo.file, false, photo.scaleQuery);
    const wasPaintedOver = isModels && !isAsInRow(measurements, result.figures);
    if (wasPaintedOver) border = border.withOutlines(border.outlines);
    return { step: { border, checked: wasChecked && !wasPaintedOver }, scale };
  }

  /** { step, scale } from the review, or else from the mask; undefined if there is neither. */
  async #take(photo, entry) {
    const mask = this.#masks.get(photo);
    const isNew = mask?.isNew || (mask && !photo.ready);
    if (mask) mask.isNew = false;
    if (entry) return this.#fromEntry(photo, entry);
    if (!isNew) return undefined;
    try {
      photo.maskError = null;
      return await this.#fromMask(photo, mask);
    } catch (error) {
      photo.maskError = `${shown(mask.file.name)} was not used. ${error.message}`;
      notify(photo.maskError);
    }
  }

  async firstStep(photo, photos) {
    const work = await this.#take(photo, this.#claim(photo, photos) ?? this.#claimed.get(photo));
    if (work?.scale) photo.scale = photo.savedScale = work.scale;
    return work?.step;
  }

  /** For a photo that is ready: what has come since it was outlined becomes a step that Undo takes back. */
  async applyTo(photo, photos) {
    const work = await this.#take(photo, this.#claim(photo, photos));
    if (work) {
      if (photo.unsaved) notify(`The saved border of ${shown(photo.name)} replaced yours. Undo brings yours back.`);
      if (work.scale) photo.scale = photo.savedScale = work.scale;
      const measured = photo.change(work.step.border, work.step.checked);
      photo.history.markSaved(photo.step, photo.border);
      await measured;
    }
    this.#keepReadScale(photo);
  }

  /** A later release may read a ruler differently; the sizes that were reviewed must not change. */
  #keepReadScale(photo) {
    const saved = this.#readScales.get(photo);
    this.#readScales.delete(photo);
    if (!saved || photo.scale || Math.abs(photo.mmPerPixel / saved.mm_per_pixel - 1) < SAME_SCALE) return;
    photo.setScale((photo.savedScale = { ...saved, source: "copied", from: "the saved review" }));
  }

  /** The entry of a photo that has failed since, so that saving again loses nothing. */
  claimedBy(photo) { return this.#claimed.get(photo); }
}

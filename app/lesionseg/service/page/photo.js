// One photo: what the methods found in it, and the history of what a person did to it.

import * as api from "./api.js";

const THUMBNAIL_PX = 160;

/**
 * One step of the history: the method, the border a person drew (or null), and the scale they set (or null).
 * A reply is stored on the step that asked for it, so a late one cannot be shown for any other.
 */
class Step {
  measured = null;
  error = null;
  #request = null;

  constructor({ method, drawn = null, scale = null, checked = false }) {
    Object.assign(this, { method, drawn, scale, checked });
  }

  async measure(file) {
    try {
      this.error = null;
      this.measured ??= await (this.#request ??= api.border(file, this).then((reply) => reply.json()));
      return this.measured;
    } catch (error) {
      this.error = error;
      this.#request = null;
      throw error;
    }
  }
}

/** With or without the preamble, as the service recognises it. */
async function isDicom(file) {
  const head = String.fromCharCode(...new Uint8Array(await file.slice(0, 132).arrayBuffer()));
  return /^(.{128}DICM|[\x02\x08]\0[\0-\x18]\0([A-Z]{2}|.\0\0\0))/s.test(head);
}

export class Photo {
  state = "waiting"; // then "working", then "ready" or "failed"
  error = null;
  found = {}; // each method's result, once asked for
  url = null;
  thumbnail = null;
  dicom = false;
  #steps = [new Step({ method: "unet" })];
  #position = 0;
  #finding = {};
  #following = false;
  #downloaded = new WeakSet();
  #changed;

  constructor(file, name, changed) {
    this.file = file;
    this.name = name;
    this.#changed = changed;
  }

  get ready() { return this.state === "ready"; }
  get step() { return this.#steps[this.#position]; }
  get result() { return this.found[this.step.method]; }
  get size() { return this.result.image; }
  get otherMethod() { return this.step.method === "unet" ? "clustering" : "unet"; }
  get outlines() { return this.outlinesAt(this.step); }
  get needsReview() { return this.ready && this.needsReviewAt(this.step); }
  get canUndo() { return this.#position > 0; }
  get canRedo() { return this.#position < this.#steps.length - 1; }
  get unsaved() { return Boolean(this.step.drawn) && !this.#downloaded.has(this.step.drawn); }

  /** Millimetres per pixel across: the person's, else the DICOM file's, else null. */
  get mmPerPixel() { return this.step.scale?.mmPerPixel ?? this.result.measurements.mm_per_pixel_x; }

  outlinesAt(step) { return step.drawn ?? this.found[step.method].outlines; }
  needsReviewAt(step) { return this.found[step.method].needs_review && !step.drawn && !step.checked; }

  async load() {
    this.state = "working";
    this.#changed();
    try {
      this.step.measured = await this.find(this.step.method);
      const picture = await api.preview(this.file);
      this.thumbnail = await createImageBitmap(picture, { resizeWidth: THUMBNAIL_PX, resizeQuality: "medium" });
      this.dicom = await isDicom(this.file);
      this.url = URL.createObjectURL(picture);
      this.state = "ready";
    } catch (error) {
      this.fail(error);
    }
    this.#changed();
  }

  fail(error) {
    this.state = "failed";
    this.error = error;
  }

  async find(method) {
    this.#finding[method] ??= new Step({ method });
    this.found[method] = await this.#finding[method].measure(this.file);
    return this.found[method];
  }

  change(changes) {
    const [last, step] = [this.step, new Step({ ...this.step, ...changes })];
    if (!step.drawn && !step.scale) step.measured = this.found[step.method];
    else if (["method", "drawn", "scale"].every((part) => step[part] === last[part])) step.measured = last.measured;
    this.#steps.splice(this.#position + 1, Infinity, step);
    this.#go(1);
  }

  undo() { if (this.canUndo) this.#go(-1); }
  redo() { if (this.canRedo) this.#go(1); }

  #go(by) {
    this.#position += by;
    this.measure();
  }

  /** One request at a time: steps that are left behind while it runs are not measured. */
  async measure() {
    this.step.error = null;
    this.#changed();
    if (this.#following) return;
    this.#following = true;
    while (!this.step.measured && !this.step.error) {
      await this.step.measure(this.file).catch(() => {}); // the step keeps its error
      this.#changed();
    }
    this.#following = false;
  }

  markDownloaded(step) {
    if (step.drawn) this.#downloaded.add(step.drawn);
    this.#changed();
  }

  release() {
    if (this.url) URL.revokeObjectURL(this.url);
  }
}

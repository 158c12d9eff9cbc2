// One photo: its picture, its border with the history of what a person did to it, and its scale.

import { fromBase64, post } from "./api.js";
import { Border, DEFAULT_RECIPE } from "./border.js";
import { html, notify } from "./dom.js";
import { History } from "./history.js";
import { loadModels } from "./models.js";

const THUMBNAIL_PX = 160;
const COPY_PX = 1024;
const COPY_QUALITY = 0.95;
const LARGE_FILE_BYTES = 500_000; // a smaller file is as quick to send as a copy

export class Photo {
  state = "waiting"; // then "working", then "ready" or "failed"
  error = null; // why it failed, or why a ready photo's figures are missing
  downloadNames = {}; // by format
  sha256 = null;
  size = null;
  dicom = null;
  pixelAspect = 1; // a pixel's height over its width, on the skin
  url = null;
  thumbnail = null;
  history = null;
  /** Null leaves it to the DICOM file or the ruler. Else its `source` is "marked", "copied" or "none". */
  scale = null;
  savedScale = null; // the last that was written to a file or read from one
  maskError = null; // why the mask that came with it was not used
  sketch = { strokes: [], undone: [], step: null }; // a drawing that is not finished, and the step that it was made at
  #scalesUsed = new Map();
  #flagged = false; // as last heard, so that a photo keeps its flag while its figures are awaited
  #rivals = {};
  #copy = null;
  #measuring = null;
  #changed;

  constructor(file, name, changed) {
    this.file = file;
    this.name = name;
    this.#changed = changed;
  }

  get ready() { return this.state === "ready"; }
  get step() { return this.history.step; }
  get border() { return this.step.border; }
  get outlines() { return this.border.outlines; }
  get recipe() { return this.border.recipe; }
  get provenance() { return this.step.checked && this.border.provenance === "automatic" ? "checked" : this.border.provenance; }
  get confidence() { return this.border.origin.confidence ?? null; }
  get otherMethod() { return this.recipe.method === "unet" ? "clustering" : "unet"; }

  /** The service's reply for what is shown; undefined while it is awaited. */
  get result() { return this.border.result(this.step.checked, this.scaleQuery); }

  get needsReview() { return this.ready && this.provenance === "automatic" && this.#flagged; }

  get unsaved() {
    if (!this.ready) return false;
    return this.history.unsaved || this.sketch.strokes.length > 0 || Boolean(this.scale && this.scale !== this.savedScale);
  }

  get scaleQuery() {
    if (!this.scale) return { scale: "ruler" };
    const across = this.scale.mm_per_pixel;
    return across ? { mm_per_pixel: across, mm_per_pixel_y: across * this.pixelAspect } : {};
  }

  /** { source, mm_per_pixel } with `ends` and `length_mm` where a stretch was marked or read; null for no scale. */
  get scaleUsed() { return this.scale?.mm_per_pixel ? this.scale : (this.#scalesUsed.get(this.scale) ?? null); }

  /** The scale of the DICOM file or of the ruler, if it has been asked for. */
  get ownScale() { return this.#scalesUsed.get(null) ?? null; }
  get mmPerPixel() { return this.scaleUsed?.mm_per_pixel ?? null; }

  /** `begin` is called once the photo's content is known, and gives the first step. */
  async load(begin) {
    this.state = "working";
    this.#changed();
    try {
      await loadModels();
      if (!this.url) await this.#open();
      this.history = new History(await begin(this));
      await this.#fetchResult();
      this.state = "ready";
    } catch (error) {
      this.fail(error);
    }
    this.#changed();
  }

  async #open() {
    const about = await (await post("review/photo", {}, { file: this.file })).json();
    const picture = fromBase64(about.preview_jpeg, "image/jpeg");
    const copy = await createImageBitmap(picture, { resizeWidth: Math.min(COPY_PX, about.image.width), resizeQuality: "high" });
    this.thumbnail = await createImageBitmap(copy, { resizeWidth: THUMBNAIL_PX, resizeQuality: "medium" });
    if (this.file.size > LARGE_FILE_BYTES) {
      const canvas = html("canvas", { width: copy.width, height: copy.height });
      canvas.getContext("2d").drawImage(copy, 0, 0);
      const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", COPY_QUALITY));
      this.#copy = { blob, by: [copy.width / about.image.width, copy.height / about.image.height] };
    }
    copy.close();
    Object.assign(this, { sha256: about.sha256, size: about.image, dicom: about.dicom, pixelAspect: about.pixel_aspect });
    this.url = URL.createObjectURL(picture);
  }

  fail(error) {
    this.state = "failed";
    this.error = error;
  }

  async #fetchResult(signal) {
    const { scale, step } = this;
    const result = await step.border.measure(this.file, step.checked, this.scaleQuery, signal);
    this.#scalesUsed.set(scale, result.scale && { ...result.scale, mm_per_pixel: result.measurements.mm_per_pixel_x });
    if (result === this.result) this.#flagged = result.needs_review;
    this.error = null;
  }

  /** Gets the figures of what is shown now. A request for anything shown before is dropped. */
  async measure() {
    this.#measuring?.abort();
    const { signal } = (this.#measuring = new AbortController());
    const { border } = this;
    this.error = null;
    this.#changed();
    try {
      if (this.#copy && border.pending && !border.mask) {
        await border.draft(this.#copy.blob, this.#copy.by, signal);
        this.#changed();
      }
      signal.throwIfAborted();
      await this.#fetchResult(signal);
    } catch (error) {
      if (!signal.aborted) this.error = error;
    }
    this.#changed();
  }

  change(border, checked = false) {
    this.history.push({ border, checked });
    return this.measure();
  }

  /** Asks a model for the border, with these changes to the recipe. */
  ask(changes) {
    const isLost = !this.border.followsRecipe || (this.recipe.points.length > 0 && changes.points?.length === 0);
    if (isLost && this.border.provenance !== "automatic") notify("A new border replaced your correction. Undo brings it back.");
    return this.change(this.border.asked(changes));
  }

  outlineAt(at) { return this.ask({ at, points: [] }); }
  check(checked = true) { if (checked !== this.step.checked) this.change(this.border, checked); }

  setScale(scale) {
    this.scale = scale;
    return this.measure();
  }

  setSketch(strokes, undone = []) {
    this.sketch = { strokes, undone, step: this.step };
    this.#changed();
  }

  /** Redo brings it back, a stroke at a time. */
  dropSketch() { this.setSketch([], [...this.sketch.strokes, ...this.sketch.undone]); }

  get canUndo() { return this.sketch.strokes.length > 0 || this.history.canUndo; }
  get canRedo() { return this.sketch.undone.length > 0 || this.history.canRedo; }

  undo() {
    const { strokes, undone } = this.sketch;
    if (strokes.length) this.setSketch(strokes.slice(0, -1), [strokes.at(-1), ...undone]);
    else if (this.history.canUndo) this.#go(-1);
  }

  redo() {
    const { strokes, undone, step } = this.sketch;
    if (undone.length && (step === this.step || !this.history.canRedo)) this.setSketch([...strokes, undone[0]], undone.slice(1));
    else if (this.history.canRedo) this.#go(1);
  }

  #go(by) {
    this.history.go(by);
    this.measure();
  }

  /** The other method's border, which is `pending` until `findRival` has found it. */
  get rival() {
    const recipe = { ...DEFAULT_RECIPE, method: this.otherMethod, style: this.recipe.style, at: this.recipe.at };
    return (this.#rivals[JSON.stringify(recipe)] ??= new Border({ recipe, pending: true }));
  }

  findRival() { return this.rival.measure(this.file, false, {}); }

  release() {
    if (this.url) URL.revokeObjectURL(this.url);
  }
}

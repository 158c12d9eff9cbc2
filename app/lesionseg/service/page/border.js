// One border of one photo, where it came from, and the requests that find, measure and export it.

import { post } from "./api.js";
import { installed } from "./models.js";

export const DEFAULT_RECIPE = { method: "unet", model: "default", style: null, points: [], at: null };
const DRAWN = { provenance: "drawn" };

export const asQuery = (points) => points?.map((point) => point.map((value) => value.toFixed(1))).join(";");
const scaled = (points, by) => points.map((point) => point.map((value, axis) => value * by[axis]));

function segmentQuery({ points, at, ...rest }, by = [1, 1]) {
  return { ...rest, points: asQuery(scaled(points, by)), at: at && asQuery(scaled([at], by)) };
}

function originOf({ provenance, method, model, style, threshold, points, confidence, warnings }) {
  if (provenance === "drawn") return DRAWN;
  const [codes, identity] = [warnings.map(({ code }) => code), { model: model.name, model_sha256: model.sha256 }];
  return { provenance, method, ...identity, style, threshold, points, confidence, warnings: codes };
}

export class Border {
  otherPart = null; // the border that the stroke which made this one could also have meant
  #results = new Map();

  /**
   * `recipe` asks a model for a border, and `origin` tells /measure what this one is. Until a model's border or a
   * `mask` has been read, it is `pending`, and its outlines and origin are those of the border before it.
   * `edited` says that the recipe no longer gives these outlines.
   */
  constructor({
    recipe = DEFAULT_RECIPE, origin = DRAWN, outlines = [], others = [], mask = null, edited = false, pending = false,
  }) {
    Object.assign(this, { recipe, origin, outlines, others, mask, edited, pending });
  }

  /** Whether asking the model again, with one more point, starts from this very border. */
  get followsRecipe() {
    return !this.edited && (this.pending || installed(this.recipe.method, this.recipe.model)?.sha256 === this.origin.model_sha256);
  }

  get provenance() {
    if (!this.pending || this.mask) return this.origin.provenance;
    return this.recipe.points.length ? "corrected" : "automatic";
  }

  /** A model's border, by this one's recipe with `changes`. */
  asked(changes) {
    const recipe = { ...this.recipe, ...changes };
    if (!installed(recipe.method, recipe.model)) recipe.model = DEFAULT_RECIPE.model;
    return new Border({ ...this, recipe, mask: null, edited: false, pending: true });
  }

  /** Only a border that owes nothing to this one is `afresh`. */
  withOutlines(outlines, afresh = false) {
    const isDrawn = afresh || this.origin.provenance === "drawn";
    const origin = isDrawn ? DRAWN : { ...this.origin, provenance: "corrected", points: [], confidence: null, warnings: [] };
    return new Border({ recipe: { ...this.recipe, points: [] }, origin, outlines, others: this.others, edited: true });
  }

  #settings(checked, scaleQuery) {
    return { ...scaleQuery, ...(checked && this.provenance === "automatic" && { provenance: "checked" }) };
  }

  /** The reply for this border with that check and scale, if it has come. It can be shown for no other. */
  result(checked, scaleQuery) { return this.#results.get(JSON.stringify(this.#settings(checked, scaleQuery))); }

  /** Shows the model's border at once, from a reduced copy of the photo that is `by` times its size. */
  async draft(copy, by, signal) {
    const reply = await (await post("segment", segmentQuery(this.recipe, by), { file: copy }, signal)).json();
    if (this.pending) this.outlines = reply.outlines.map((ring) => scaled(ring, by.map((factor) => 1 / factor)));
  }

  /** The border that is shown is sent back, so an export cannot differ from it even if the model has changed. */
  send(file, checked, scaleQuery, query, signal) {
    const { points, warnings, ...origin } = this.origin;
    const about = { ...origin, points: asQuery(points), warnings: warnings?.join(), ...this.#settings(checked, scaleQuery) };
    const border = this.pending ? { mask: this.mask } : { outlines: JSON.stringify(this.outlines) };
    return post("measure", { ...about, ...query }, { file, ...border }, signal);
  }

  async #find(file, scaleQuery, signal) {
    const response = this.mask
      ? await this.send(file, false, scaleQuery, { row: true }, signal)
      : await post("segment", { ...segmentQuery(this.recipe), ...scaleQuery, row: true }, { file }, signal);
    const reply = await response.json();
    Object.assign(this, { outlines: reply.outlines, others: reply.other_lesions, origin: originOf(reply), pending: false });
    this.#results.set(JSON.stringify(this.#settings(false, scaleQuery)), reply);
  }

  async measure(file, checked, scaleQuery, signal) {
    if (this.pending) await this.#find(file, scaleQuery, signal);
    if (!this.result(checked, scaleQuery)) {
      const response = await this.send(file, checked, scaleQuery, { row: true }, signal);
      this.#results.set(JSON.stringify(this.#settings(checked, scaleQuery)), await response.json());
    }
    return this.result(checked, scaleQuery);
  }
}

// Comparing two of the open photos: which they are, the request, and what is shown of its reply.

import { post } from "../api.js";
import { asQuery } from "../border.js";
import { download, html, setAttributes, setText } from "../dom.js";
import { parted, shown } from "../names.js";
import { notes, table, verdict, warnings } from "./figures.js";
import { buildLayout, part } from "./layout.js";
import { Panes } from "./panes.js";
import { report } from "./report.js";
import { SIDES, sceneOf } from "./scene.js";

const FEWEST_MARKS = 2;
const byDate = (a, b) => (a.dicom?.date && b.dicom?.date ? a.dicom.date.localeCompare(b.dicom.date) : 0);

class ComparisonView {
  #choices = [];
  #photos = null; // { before, after }
  #landmarks = null; // those that the reply was asked with
  #marks = null; // those that are being placed
  #result = null;
  #error = null;
  #request = null;
  #panes = null;
  #fading = false;
  #bordersHidden = false;

  constructor() {
    const on = (id, action) => (part(id).onclick = () => { action(); this.#draw(); });
    for (const side of SIDES) part(side).onchange = () => this.#pick(side, this.#choices[part(side).selectedIndex]);
    on("swap", () => this.#pick("before", this.#photos.after));
    on("beside", () => this.#look(false));
    on("fade", () => this.#look(true));
    on("hide", () => (this.#bordersHidden = !this.#bordersHidden));
    on("zoom-in", () => this.#panes.zoom(1));
    on("zoom-out", () => this.#panes.zoom(-1));
    on("fit", () => this.#panes.fit());
    on("by-hand", () => this.#mark(this.#marks ?? structuredClone(this.#landmarks) ?? { before: [], after: [] }));
    on("clear", () => SIDES.forEach((side) => this.#marks[side].splice(0)));
    on("cancel", () => this.#mark(null));
    on("align", () => this.#compare(this.#marks));
    on("unmark", () => this.#compare(null));
    for (const id of ["retry", "keep"]) on(id, () => this.#compare(this.#landmarks));
    part("share").oninput = () => this.#draw();
    part("picture").onclick = () => this.#downloadPicture();
    part("json").onclick = () => download(this.#fileName("json"), new Blob([JSON.stringify(this.#result)], { type: "application/json" }));
    part("print").onclick = () => print();
    part("close").onclick = () => part("view").close();
    part("view").onclose = () => this.#request?.abort();
    addEventListener("beforeprint", () => part("view").open && this.#fillReport());
  }

  /** It starts with `current` and the photo next to it. */
  open(choices, current) {
    this.#choices = choices;
    for (const side of SIDES) part(side).replaceChildren(...choices.map(({ name }) => html("option", {}, shown(name))));
    const first = Math.max(0, choices.indexOf(current) - 1);
    const [before, after] = choices.slice(first, first + 2).sort(byDate);
    part("view").showModal();
    this.#choose({ before, after });
  }

  /** Picking the other side's photo swaps the two. */
  #pick(side, photo) {
    const [other] = SIDES.filter((each) => each !== side);
    this.#choose({ [side]: photo, [other]: this.#photos[this.#photos[other] === photo ? side : other] });
  }

  #choose(photos) {
    this.#photos = photos;
    for (const side of SIDES) part(side).selectedIndex = this.#choices.indexOf(photos[side]);
    const kinds = SIDES.map((side) => photos[side].provenance);
    part("keeping").hidden = kinds.every((kind) => kind === "automatic");
    // A checked border is still the model's, which is steadier when it is found in one frame with the other.
    part("keep").checked = kinds.includes("corrected") || kinds.includes("drawn");
    this.#compare(null);
  }

  #post(format) {
    const { method, model, style } = this.#photos.after.border.asked({}).recipe; // a saved border's model may be gone
    const [query, fields] = [{ format, method, model, style }, {}];
    for (const side of SIDES) {
      const photo = this.#photos[side];
      const kept = part("keep").checked && photo.provenance !== "automatic";
      fields[side] = photo.file;
      if (kept) fields[`${side}_outlines`] = JSON.stringify(photo.outlines);
      Object.assign(query, {
        [`${side}_provenance`]: kept ? photo.provenance : null,
        [`${side}_at`]: photo.recipe.at && asQuery([photo.recipe.at]),
        [`${side}_mm_per_pixel`]: photo.mmPerPixel,
        [`${side}_mm_per_pixel_y`]: photo.mmPerPixel && photo.mmPerPixel * photo.pixelAspect,
        [`${side}_landmarks`]: asQuery(this.#landmarks?.[side]),
      });
    }
    return post("compare", query, fields, this.#request.signal);
  }

  async #compare(landmarks) {
    this.#request?.abort();
    const request = (this.#request = new AbortController());
    [this.#landmarks, this.#result, this.#error] = [landmarks, null, null];
    this.#show();
    const outcome = await this.#post("json").then((reply) => reply.json()).catch((error) => error);
    if (request.signal.aborted) return;
    if (outcome instanceof Error) this.#error = outcome;
    else this.#result = outcome;
    this.#show();
  }

  #fileName(extension) {
    const stems = SIDES.map((side) => parted(this.#photos[side].name)[1].replace(/\.[a-z]\w*$/i, ""));
    return `${stems.join("_")}_comparison.${extension}`;
  }

  async #downloadPicture() {
    const [name, { signal }] = [this.#fileName("png"), this.#request];
    part("picture").setAttribute("aria-busy", true);
    try {
      download(name, await (await this.#post("overlay")).blob());
    } catch (error) {
      if (!signal.aborted) part("warnings").append(html("li", {}, error.message));
    }
    part("picture").removeAttribute("aria-busy");
  }

  #look(fading) {
    this.#fading = fading;
    if (this.#marks) this.#mark(null);
  }

  #mark(marks) {
    this.#marks = marks;
    this.#panes = new Panes(part("panes"), sceneOf(this.#photos, marks ? null : this.#result), marks, () => this.#draw());
  }

  #fillReport() {
    part("report").replaceChildren(...(this.#result ? report(this.#photos, this.#result) : ["There is no comparison to report on."]));
  }

  #show() {
    const [result, error] = [this.#result, this.#error];
    const waiting = error ? [html("b", {}, "Not compared"), html("p", {}, error.message)] : [html("b", {}, "Comparing…")];
    part("verdict").replaceChildren(...(result ? verdict(result) : waiting));
    setAttributes(part("verdict"), { class: `verdict ${error || result?.needs_review ? "review" : ""}`, "aria-busy": !result && !error });
    part("warnings").replaceChildren(...(result ? warnings(result) : []));
    part("figures").replaceChildren(...(result?.aligned ? [table(result), ...notes(result)] : []));
    part("retry").hidden = !error;
    part("unmark").hidden = !this.#landmarks;
    for (const id of ["picture", "json", "print"]) part(id).disabled = !result;
    this.#fillReport();
    this.#mark(null);
    this.#draw();
  }

  #hint() {
    if (this.#marks) {
      const counts = SIDES.map((side) => `${this.#marks[side].length} ${side}`).join(", ");
      return `Mark two or more spots of the skin, far apart, in the same order in each photo: click, or use the arrows and Space. Marked: ${counts}.`;
    }
    if (!this.#result) return "";
    return this.#result.aligned ? "Scroll or pinch to zoom, drag to move. Both photos follow." : "If these are one lesion, choose Align by hand.";
  }

  #draw() {
    const [marks, aligned] = [this.#marks, Boolean(this.#result?.aligned)];
    const fading = this.#fading && aligned && !marks;
    const pressed = { beside: !fading && !marks, fade: fading, "by-hand": Boolean(marks), hide: this.#bordersHidden };
    for (const [id, value] of Object.entries(pressed)) part(id).setAttribute("aria-pressed", value);
    part("fade").disabled = !aligned;
    part("by-hand").disabled = !this.#result && !this.#error;
    part("fading").hidden = !fading;
    part("marking").hidden = !marks;
    part("align").disabled = !marks || marks.before.length < FEWEST_MARKS || marks.before.length !== marks.after.length;
    setText(part("hint"), this.#hint());
    this.#panes.draw(fading ? Number(part("share").value) : null, this.#bordersHidden);
  }
}

export function setUpComparison(worklist) {
  buildLayout();
  const view = new ComparisonView();
  const choices = () => worklist.photos.filter((photo) => photo.ready);
  part("open").onclick = () => view.open(choices(), worklist.current);
  worklist.onChange(() => (part("open").hidden = choices().length < 2));
}

// The photo with its border, the toolbar, and the tool in hand.

import { $, all, pathOf, setAttributes, setText } from "./dom.js";
import { scaleBar } from "./figures.js";
import { setUpGestures } from "./gestures.js";
import { Adjust } from "./tools/adjust.js";
import { Draw } from "./tools/draw.js";
import { Scale } from "./tools/scale.js";
import { Tool } from "./tools/tool.js";
import { Viewport } from "./viewport.js";

const TOOLS = { move: Tool, adjust: Adjust, draw: Draw, scale: Scale };
const ZOOM_STEP = 1.5;

export class Viewer {
  tool = null;
  byKeyboard = false;
  viewport = new Viewport($("stage"), () => this.draw());
  #worklist;
  #photo = null;
  #step = null;
  #toolName = "move";
  #borderHidden = false;

  constructor(worklist) {
    this.#worklist = worklist;
    setUpGestures($("stage"), this);
    for (const button of all("[data-tool]")) button.onclick = (click) => this.choose(button.dataset.tool, !click.detail);
    for (const button of all("[data-cancel]")) button.onclick = () => this.choose(this.#toolName);
    $("undo").onclick = () => this.undo();
    $("redo").onclick = () => this.redo();
    $("hide").onclick = () => this.toggleBorder();
    $("zoom-in").onclick = () => this.zoom(1);
    $("zoom-out").onclick = () => this.zoom(-1);
    $("fit").onclick = () => this.viewport.fit();
    $("reach").oninput = () => this.draw();
    $("finish").onclick = () => this.tool.finish();
    $("retry").onclick = () => worklist.retry(worklist.current);
    $("length").oninput = () => $("length").setCustomValidity("");
    $("length-form").onsubmit = (event) => {
      event.preventDefault();
      if (this.tool.setLength($("length").value)) return this.choose("move");
      $("length").setCustomValidity("Give the length in millimetres, such as 5 or 2.5.");
      $("length").reportValidity();
    };
    worklist.onChange(() => this.#follow());
  }

  choose(name, byKeyboard = this.byKeyboard) {
    this.#toolName = name;
    this.byKeyboard = byKeyboard;
    this.#borderHidden = false;
    this.#renewTool();
    $("stage").focus();
  }

  cancel() { this.choose(this.tool?.busy ? this.#toolName : "move"); }
  undo() { return this.tool?.busy ? this.#renewTool() : this.#photo?.undo(); }
  redo() { this.#photo?.redo(); }

  zoom(way) {
    const aim = this.byKeyboard && this.tool?.aim;
    this.viewport.zoomBy(ZOOM_STEP ** way, aim ? this.viewport.toScreen(aim) : undefined);
  }

  toggleBorder() {
    this.#borderHidden = !this.#borderHidden;
    this.draw();
  }

  #renewTool(aim = null) {
    this.tool = this.#photo && new TOOLS[this.#toolName](this.#photo, this.viewport, aim);
    this.draw();
  }

  #follow() {
    const { current } = this.#worklist;
    const photo = current?.ready ? current : null;
    const [isNew, step] = [photo !== this.#photo, photo?.step ?? null];
    if (isNew || step !== this.#step) {
      [this.#photo, this.#step, this.#borderHidden] = [photo, step, false];
      this.#renewTool(isNew ? null : this.tool.aim);
    }
    if (isNew) {
      // A new element, because the old one would go on showing the last photo until this one is decoded.
      const picture = $("picture").cloneNode();
      $("picture").replaceWith(setAttributes(picture, { href: photo?.url ?? null, ...photo?.size }));
      if (photo) this.viewport.fit(photo.size);
    }
    const failed = current?.state === "failed";
    $("placeholder").hidden = Boolean(photo);
    $("placeholder").classList.toggle("working", !failed);
    $("retry").hidden = !failed;
    setText($("placeholder-text"), failed ? current.error.message : "Finding the border…");
    this.draw();
  }

  draw() {
    this.#drawControls();
    const [photo, { tool, viewport }] = [this.#photo, this];
    $("stage").classList.toggle("empty", !photo);
    if (!photo) return;
    const other = this.#worklist.comparing && photo.found[photo.otherMethod];
    const [own, others] = [pathOf(tool.outlines ?? photo.outlines), pathOf(other ? other.outlines : [])];
    setAttributes($("world"), { transform: `translate(${viewport.toScreen([0, 0])}) scale(${viewport.zoom})` });
    setAttributes($("borders"), { visibility: this.#borderHidden && !tool.outlines ? "hidden" : null });
    for (const id of ["border", "border-shadow"]) setAttributes($(id), { d: own });
    for (const id of ["other-border", "other-shadow"]) setAttributes($(id), { d: others });
    const bar = photo.mmPerPixel ? [scaleBar([28, viewport.room[1] - 30], photo.mmPerPixel / viewport.zoom, 150, 13)] : [];
    $("marks").replaceChildren(...tool.marks(this.byKeyboard), ...bar);
  }

  #drawControls() {
    const [photo, { tool }] = [this.#photo, this];
    $("toolbar").disabled = !photo;
    $("stage").dataset.cursor = this.#toolName;
    for (const button of all("[data-tool]")) button.setAttribute("aria-pressed", button.dataset.tool === this.#toolName);
    $("hide").setAttribute("aria-pressed", this.#borderHidden);
    $("undo").disabled = !photo?.canUndo && !tool?.busy;
    $("redo").disabled = !photo?.canRedo;
    setText($("hint"), tool?.hint(this.byKeyboard) ?? "");
    $("reach-field").hidden = !(tool instanceof Adjust);
    $("drawing").hidden = !tool?.unfinished;
    const appears = tool?.marked && $("length-form").hidden;
    $("length-form").hidden = !tool?.marked;
    if (appears) {
      $("length").setCustomValidity("");
      $("length").focus();
      $("length").select();
    }
  }
}

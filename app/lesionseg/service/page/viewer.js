// The photo with its border, the toolbar, and the tool in hand.

import { $, all, pathOf, setAttributes, setText } from "./dom.js";
import { rulerMark, scaleBar } from "./figures.js";
import { setUpGestures } from "./gestures.js";
import { Adjust } from "./tools/adjust.js";
import { Draw } from "./tools/draw.js";
import { Fix } from "./tools/fix.js";
import { Scale } from "./tools/scale.js";
import { Tool } from "./tools/tool.js";
import { Viewport } from "./viewport.js";

const TOOLS = { fix: Fix, adjust: Adjust, draw: Draw, scale: Scale, move: Tool };
const ZOOM_STEP = 1.5;

export class Viewer {
  tool = null;
  byKeyboard = false;
  viewport = new Viewport($("stage"), () => this.draw());
  #worklist;
  #photo = null;
  #border = null;
  #toolName = "fix";
  #borderHidden = false;

  constructor(worklist) {
    this.#worklist = worklist;
    setUpGestures($("stage"), this);
    for (const button of all("[data-tool]")) button.onclick = (click) => this.choose(button.dataset.tool, !click.detail);
    for (const button of all("[data-cancel]")) button.onclick = () => this.cancel();
    $("undo").onclick = () => this.undo();
    $("redo").onclick = () => this.redo();
    $("hide").onclick = () => this.toggleBorder();
    $("zoom-in").onclick = () => this.zoom(1);
    $("zoom-out").onclick = () => this.zoom(-1);
    $("fit").onclick = () => this.viewport.fit();
    $("reach").oninput = () => this.draw();
    $("finish").onclick = () => this.tool.finish();
    $("other-part").onclick = () => this.#photo.change(this.#border.otherPart);
    $("retry").onclick = () => worklist.retry(worklist.current);
    $("length").oninput = () => $("length").setCustomValidity("");
    $("length-form").onsubmit = (event) => {
      event.preventDefault();
      if (this.tool.setLength($("length").value)) return this.choose("fix");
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

  cancel() {
    const isDrawing = this.tool instanceof Draw && this.#photo.sketch.strokes.length > 0;
    if (isDrawing && !this.tool.busy) this.#photo.dropSketch();
    this.choose(isDrawing || this.tool?.busy ? this.#toolName : "fix");
  }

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
    const [isNew, border] = [photo !== this.#photo, photo?.border ?? null];
    if (isNew || border !== this.#border) {
      [this.#photo, this.#border, this.#borderHidden] = [photo, border, false];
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
    const rings = {
      border: tool.outlines ?? photo.outlines,
      "other-border": this.#worklist.comparing ? photo.rival.outlines : [],
      "other-lesions": photo.border.others.flatMap(({ outlines }) => outlines),
      preview: tool.preview ?? [],
    };
    for (const [id, outlines] of Object.entries(rings)) {
      const d = pathOf(outlines);
      for (const path of all(`#${id}, #${id}-shadow`)) setAttributes(path, { d });
    }
    setAttributes($("world"), { transform: `translate(${viewport.toScreen([0, 0])}) scale(${viewport.zoom})` });
    setAttributes($("borders"), { visibility: this.#borderHidden && !tool.outlines ? "hidden" : null });
    const toolMarks = this.#borderHidden && tool instanceof Fix ? [] : tool.marks(this.byKeyboard);
    $("marks").replaceChildren(...this.#scaleMarks(), ...this.#sketchMarks(), ...toolMarks);
  }

  #scaleMarks() {
    const [{ scaleUsed: scale, size }, { viewport, tool }] = [this.#photo, this];
    if (!scale) return [];
    const bar = scaleBar([28, viewport.room[1] - 30], scale.mm_per_pixel / viewport.zoom, Math.min(150, viewport.room[0] / 4), 13);
    if (!scale.ends || (tool instanceof Scale && tool.busy)) return [bar];
    const [middle, ...ends] = [[size.width / 2, size.height / 2], ...scale.ends].map((point) => viewport.toScreen(point));
    return [bar, rulerMark(ends, scale.length_mm, 13, middle)];
  }

  #sketchMarks() {
    const [{ strokes }, { tool }] = [this.#photo.sketch, this];
    return strokes.length ? [tool.line(strokes.flat()), ...strokes.map(([start]) => tool.dot(start))] : [];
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
    const isDrawing = tool instanceof Draw;
    $("drawing").hidden = !isDrawing || !photo.sketch.strokes.length;
    $("other-part").hidden = !isDrawing || !photo.border.otherPart || photo.sketch.strokes.length > 0;
    const appears = tool?.marked && $("length-form").hidden;
    $("length-form").hidden = !tool?.marked;
    if (appears) {
      $("length").setCustomValidity("");
      $("length").focus();
      $("length").select();
    }
  }
}

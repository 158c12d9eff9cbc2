// The two photos on the screen. Aligned photos share one viewport, which links their zoom.

import { html, setAttributes, svg } from "../dom.js";
import { scaleBar } from "../figures.js";
import { setUpGestures } from "../gestures.js";
import { Viewport } from "../viewport.js";
import { Look, Mark } from "./marking.js";
import { TITLES, lesionBox } from "./scene.js";

const ZOOM_STEP = 1.5;
const ZOOM_KEYS = { "+": 1, "=": 1, "-": -1 };

class Pane {
  byKeyboard = false;
  world = svg("g");
  borders = svg("g");
  marks = svg("g");
  label = html("span", { class: "pane-label" });

  constructor(layer, draw) {
    Object.assign(this, { layer, draw });
    const attributes = { class: "stage", tabindex: 0, role: "application", "aria-label": TITLES[layer.side] };
    this.stage = html("div", attributes, svg("svg", { "aria-hidden": true }, this.world, this.marks));
    this.element = html("div", { class: "frame" }, this.stage, this.label);
  }

  /** `spots` is this photo's list of marks while the person aligns by hand. */
  work(viewport, spots) {
    this.viewport = viewport;
    this.tool = spots ? new Mark(this.layer.photo, viewport, spots) : new Look(this.layer.photo, viewport);
    this.stage.dataset.cursor = spots ? "mark" : "move";
    setUpGestures(this.stage, this);
    this.stage.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.key in ZOOM_KEYS) viewport.zoomBy(ZOOM_STEP ** ZOOM_KEYS[event.key]);
      else if (event.key === "0") viewport.fit();
      else if (!this.tool.key(event)) return;
      event.preventDefault();
      this.byKeyboard = true;
      this.draw();
    };
  }

  paint(bordersHidden) {
    const { viewport, layer } = this;
    setAttributes(this.world, { transform: `translate(${viewport.toScreen([0, 0])}) scale(${viewport.zoom})` });
    setAttributes(this.borders, { visibility: bordersHidden ? "hidden" : null });
    const bar = layer.mmPerUnit ? [scaleBar([28, viewport.room[1] - 30], layer.mmPerUnit / viewport.zoom, 120, 13)] : [];
    this.marks.replaceChildren(...this.tool.marks(this.byKeyboard), ...bar);
  }
}

export class Panes {
  #panes;
  #viewports;
  #faded = null; // after's picture, laid over before's
  #box = null; // to zoom to once the panes have a size

  /** `changed` is called whenever they need to be drawn. */
  constructor(holder, scene, marks, changed) {
    this.#panes = scene.layers.map((layer) => new Pane(layer, changed));
    holder.replaceChildren(...this.#panes.map((pane) => pane.element));
    let ready = false;
    this.#viewports = this.#panes.slice(0, scene.size ? 1 : 2).map(({ stage, layer }) => {
      const viewport = new Viewport(stage, () => ready && changed());
      viewport.fit(scene.size ?? layer.photo.size);
      return viewport;
    });
    ready = true;
    for (const [index, pane] of this.#panes.entries()) {
      pane.work(this.#viewports[index] ?? this.#viewports[0], marks?.[pane.layer.side]);
      pane.borders.append(...(scene.size ? scene.layers : [pane.layer]).map((layer) => layer.border()));
      pane.world.append(pane.layer.picture(), pane.borders);
    }
    if (scene.size) {
      this.#faded = this.#panes[0].world.insertBefore(scene.layers[1].picture(), this.#panes[0].borders);
      this.#box = lesionBox(scene);
    }
  }

  zoom(way) { for (const viewport of this.#viewports) viewport.zoomBy(ZOOM_STEP ** way); }
  fit() { for (const viewport of this.#viewports) viewport.fit(); }

  /** `fade` runs from 0 for before to 1 for after; with null the two stand side by side. */
  draw(fade, bordersHidden) {
    const [[viewport], fading] = [this.#viewports, Boolean(this.#faded) && fade !== null];
    if (this.#box && viewport.room[0] > 1) this.#showLesion(viewport);
    this.#panes[1].element.hidden = fading;
    if (this.#faded) setAttributes(this.#faded, { opacity: fading ? fade : 0 });
    for (const pane of this.#panes) {
      pane.label.textContent = fading ? `${TITLES.before} ↔ ${TITLES.after}` : TITLES[pane.layer.side];
      pane.paint(bordersHidden);
    }
  }

  #showLesion(viewport) {
    const [[x, y, width, height], { room }] = [this.#box, viewport];
    this.#box = null;
    viewport.zoomBy(Math.min(room[0] / width, room[1] / height) / viewport.zoom);
    viewport.pan(viewport.toScreen([x + width / 2, y + height / 2]).map((value, axis) => room[axis] / 2 - value));
  }
}

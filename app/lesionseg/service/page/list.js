// The list of open photos.

import { $, html, pathOf, setAttributes, setText } from "./dom.js";
import { shown } from "./names.js";
import { counted, verdict } from "./wording.js";

const THUMBNAIL_PX = 112;
const NOT_READY = {
  waiting: { tone: "", label: "Waiting" },
  working: { tone: "", label: "Outlining…" },
  failed: { tone: "failed", label: "Not outlined" },
};

function paint(canvas, { thumbnail, size, outlines }) {
  const context = canvas.getContext("2d");
  const scale = THUMBNAIL_PX / Math.min(size.width, size.height);
  context.setTransform(scale, 0, 0, scale, (THUMBNAIL_PX - size.width * scale) / 2, (THUMBNAIL_PX - size.height * scale) / 2);
  context.drawImage(thumbnail, 0, 0, size.width, size.height);
  context.strokeStyle = getComputedStyle(document.body).getPropertyValue("--border-line");
  context.lineWidth = 2.5 / scale;
  context.stroke(new Path2D(pathOf(outlines)));
}

class Row {
  #canvas = html("canvas", { width: THUMBNAIL_PX, height: THUMBNAIL_PX, "aria-hidden": true });
  #status = html("span");
  #painted = null;

  constructor(photo, select) {
    this.photo = photo;
    const name = shown(photo.name);
    this.button = html("button", { title: name }, this.#canvas, html("b", {}, name), this.#status);
    this.button.onclick = select;
    this.element = html("li", {}, this.button);
  }

  update(isCurrent) {
    const { photo } = this;
    const { tone, label } = NOT_READY[photo.state] ?? verdict(photo);
    setAttributes(this.button, { "aria-current": isCurrent || null });
    setAttributes(this.#status, { class: `status ${tone}` });
    setText(this.#status, photo.unsaved ? `${label}, unsaved` : label);
    if (photo.ready && this.#painted !== photo.outlines) {
      paint(this.#canvas, photo);
      this.#painted = photo.outlines;
    }
  }
}

function progress(photos) {
  const done = photos.filter((photo) => photo.ready || photo.state === "failed").length;
  const toReview = photos.filter((photo) => photo.needsReview).length;
  const count = done < photos.length ? `${done} of ${photos.length} done` : counted(photos.length, "photo");
  return toReview ? `${count} · ${toReview} to review` : count;
}

export function setUpList(worklist) {
  const rows = new WeakMap();
  let revealed = null;

  worklist.onChange(() => {
    const [list, focused, { current }] = [$("list"), document.activeElement, worklist];
    const elements = worklist.ordered.map((photo) => {
      if (!rows.has(photo)) rows.set(photo, new Row(photo, () => worklist.select(photo)));
      rows.get(photo).update(photo === current);
      return rows.get(photo).element;
    });
    if (elements.length !== list.children.length || elements.some((row, index) => row !== list.children[index])) {
      list.replaceChildren(...elements);
      if (list.contains(focused)) focused.focus({ preventScroll: true });
    }
    if (current !== revealed) rows.get(current)?.element.scrollIntoView({ block: "nearest", inline: "nearest" });
    revealed = current;
    setText($("progress"), progress(worklist.photos));
  });
}

// The list of open photos.

import { $, html, pathOf, setAttributes, setText } from "./dom.js";
import { parted, shown } from "./names.js";
import { counted, verdict } from "./wording.js";

const THUMBNAIL_PX = 112;
const STILL_MS = 800;
const NOT_READY = {
  waiting: { tone: "", label: "Waiting" },
  working: { tone: "", label: "Outlining…" },
  failed: { tone: "failed", label: "Not outlined" },
};
const NOT_MEASURED = { tone: "failed", label: "Not measured" };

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
    const [folder, file] = parted(name);
    const [outer] = parted(folder.slice(0, -1));
    const path = html("bdi", {}, html("span", { class: "wide" }, outer), folder.slice(outer.length));
    const label = html("b", {}, html("span", { class: "folder" }, path), html("span", {}, file));
    this.button = html("button", { title: name }, this.#canvas, label, this.#status);
    this.button.onclick = select;
    this.element = html("li", {}, this.button);
  }

  update(isCurrent) {
    const { photo } = this;
    const { tone, label } = NOT_READY[photo.state] ?? (photo.error ? NOT_MEASURED : verdict(photo));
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
  const count = (holds) => photos.filter(holds).length;
  const [done, failed] = ["ready", "failed"].map((state) => count((photo) => photo.state === state));
  const toReview = count((photo) => photo.needsReview);
  const parts = [done < photos.length ? `${done} of ${photos.length} outlined` : counted(photos.length, "photo")];
  if (failed) parts.push(`${failed} failed`);
  if (toReview) parts.push(`${toReview} to review`);
  return parts.join(" · ");
}

/** Moves only the rows that are out of place. True if there were any. */
function arrange(list, elements) {
  const focused = document.activeElement;
  const isInOrder = elements.every((element, index) => list.children[index] === element);
  for (const [index, element] of elements.entries()) {
    if (list.children[index] !== element) list.insertBefore(element, list.children[index]);
  }
  if (list.contains(focused)) focused.focus({ preventScroll: true });
  return !isInOrder;
}

export function setUpList(worklist) {
  const [list, rows] = [$("list"), new Map()];
  let [isPressed, isAiming, isBrowsing] = [false, false, false];
  let revealed, aimTimer;

  function update() {
    const { current, ordered } = worklist;
    const open = new Set(ordered);
    for (const [photo, row] of rows) if (!open.has(photo) && rows.delete(photo)) row.element.remove();
    for (const photo of ordered) {
      if (!rows.has(photo)) {
        rows.set(photo, new Row(photo, () => worklist.select(photo)));
        list.append(rows.get(photo).element);
      }
      rows.get(photo).update(photo === current);
    }
    setText($("progress"), progress(worklist.photos));
    // A row that moved from under the pointer would lose its click.
    if (isPressed || (isAiming && worklist.isWorking)) return;
    const hasMoved = arrange(list, ordered.map((photo) => rows.get(photo).element));
    if (current !== revealed) isBrowsing = false;
    if (current && (current !== revealed || (hasMoved && !isBrowsing))) reveal(rows.get(current).element);
    revealed = current;
  }

  /** scrollIntoView would scroll the whole page on a phone. */
  function reveal(element) {
    const [row, room] = [element, list].map((node) => node.getBoundingClientRect());
    const beyond = (start, end) => Math.min(0, row[start] - room[start]) + Math.max(0, row[end] - room[end]);
    list.scrollBy(beyond("left", "right"), beyond("top", "bottom"));
  }

  function aim() {
    isAiming = true;
    clearTimeout(aimTimer);
    aimTimer = setTimeout(() => {
      isAiming = false;
      update();
    }, STILL_MS);
  }

  function lift() {
    if (!isPressed) return;
    isPressed = false;
    aim();
  }

  list.addEventListener("pointerdown", () => (isPressed = isBrowsing = true));
  list.addEventListener("wheel", () => (isBrowsing = true), { passive: true });
  list.addEventListener("pointermove", aim);
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, lift);
  worklist.onChange(update);
}

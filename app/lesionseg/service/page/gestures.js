// Mouse, pen and fingers on the stage: one pointer works the tool, two zoom and pan.

import { between, distance } from "./geometry.js";

const WHEEL_ZOOM_PER_PX = 0.002;
const PINCH_ZOOM_PER_PX = 0.01; // a trackpad's pinch arrives as Ctrl and the wheel
const LINE_PX = 30;
const CLICK_PX = 6; // how far a pointer may slip and still have clicked

export function setUpGestures(stage, viewer) {
  const { viewport } = viewer;
  const pointers = new Map();
  let user = null; // the tool that took the drag
  let penIsDown = false;
  let click = null; // where a press began that no tool took, until it turns into a drag

  function position(event) {
    const box = stage.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top];
  }

  /** A drag is void once its tool has been replaced: by Escape, by Undo or by another photo. */
  const holder = () => (user === viewer.tool ? user : null);

  stage.addEventListener("pointerdown", (event) => {
    if (!viewer.tool || penIsDown) return; // the hand that holds a pen rests on the screen
    if (event.pointerType === "pen") {
      penIsDown = true;
      pointers.clear();
    }
    stage.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, position(event));
    holder()?.interrupt();
    viewer.byKeyboard = false;
    const isPlain = pointers.size === 1 && event.button === 0;
    user = isPlain && viewer.tool.press(viewport.toPhoto(position(event))) ? viewer.tool : null;
    click = isPlain && !user ? { at: position(event), point: viewport.toPhoto(position(event)), tool: viewer.tool } : null;
    viewer.draw();
  });

  stage.addEventListener("pointermove", (event) => {
    const [now, last] = [position(event), pointers.get(event.pointerId)];
    if (!last) {
      if (!pointers.size) viewer.tool?.hover(viewport.toPhoto(now));
    } else if (user) {
      holder()?.drag(viewport.toPhoto(now));
    } else if (click && distance(now, click.at) < CLICK_PX) {
      return;
    } else {
      click = null;
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      if (other) viewport.zoomBy(distance(now, other) / (distance(last, other) || 1), between(last, other, 0.5));
      viewport.pan(now.map((value, axis) => (value - last[axis]) / pointers.size));
    }
    if (last) pointers.set(event.pointerId, now);
    viewer.draw();
  });

  function lift(event) {
    if (!pointers.delete(event.pointerId)) return;
    const tool = holder();
    user = null;
    penIsDown = false;
    if (event.type === "pointerup") tool?.release();
    else tool?.interrupt();
    if (event.type === "pointerup" && click && click.tool === viewer.tool) click.tool.click(click.point, event);
    click = null;
    viewer.draw();
  }
  stage.addEventListener("pointerup", lift);
  stage.addEventListener("pointercancel", lift);
  stage.addEventListener("pointerleave", () => {
    viewer.tool?.hover(null);
    viewer.draw();
  });
  stage.addEventListener("contextmenu", (event) => event.preventDefault());

  function wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? LINE_PX : 1);
    viewport.zoomBy(Math.exp(-pixels * (event.ctrlKey ? PINCH_ZOOM_PER_PX : WHEEL_ZOOM_PER_PX)), position(event));
  }
  stage.addEventListener("wheel", wheel, { passive: false });
}

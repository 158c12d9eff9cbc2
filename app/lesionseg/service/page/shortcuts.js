// The keyboard. Arrows, Space and Enter work the tool while the photo has the focus; letters work anywhere.

import { $ } from "./dom.js";
import { checkAndGoOn } from "./panel.js";

export function setUpShortcuts(worklist, viewer) {
  const plain = {
    f: () => viewer.choose("fix", true),
    m: () => viewer.choose("move", true),
    a: () => viewer.choose("adjust", true),
    d: () => viewer.choose("draw", true),
    s: () => viewer.choose("scale", true),
    h: () => viewer.toggleBorder(),
    c: () => worklist.compare(!worklist.comparing),
    k: ({ repeat }) => repeat || checkAndGoOn(worklist),
    n: () => worklist.selectNext(1),
    p: () => worklist.selectNext(-1),
    "+": () => viewer.zoom(1),
    "=": () => viewer.zoom(1),
    "-": () => viewer.zoom(-1),
    0: () => viewer.viewport.fit(),
    "?": () => $("help").showModal(),
    escape: () => viewer.cancel(),
  };
  const withControl = {
    z: ({ shiftKey }) => (shiftKey ? viewer.redo() : viewer.undo()),
    y: () => viewer.redo(),
    s: () => $("save").click(),
  };

  addEventListener("keydown", (event) => {
    const typing = event.target.matches?.("#length, select") && event.key !== "Escape";
    if (typing || event.altKey || !worklist.current || document.querySelector("dialog[open]")) return;
    const control = event.ctrlKey || event.metaKey;
    const action = (control ? withControl : plain)[event.key.toLowerCase()];
    if (action) {
      event.preventDefault();
      worklist.leading = false;
      action(event);
    } else if (!control && event.target === $("stage") && viewer.tool?.key(event)) {
      event.preventDefault();
      viewer.byKeyboard = true;
      viewer.draw();
    }
  });
}

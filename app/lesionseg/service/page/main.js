// Puts the page together.

import { setUpConnection } from "./api.js";
import { setUpComparison } from "./compare/view.js";
import { $ } from "./dom.js";
import { setUpDownloads } from "./downloads.js";
import { setUpIntake } from "./intake.js";
import { onNewKey, setUpKey } from "./key.js";
import { setUpList } from "./list.js";
import { setUpPanel } from "./panel.js";
import { setUpReport } from "./report.js";
import { setUpScalePanel } from "./scale-panel.js";
import { setUpShortcuts } from "./shortcuts.js";
import { Viewer } from "./viewer.js";
import { Worklist } from "./worklist.js";

const worklist = new Worklist();
worklist.onChange(() => {
  $("welcome").hidden = Boolean(worklist.current);
  $("workspace").hidden = !worklist.current;
});

const viewer = new Viewer(worklist);
setUpIntake(worklist);
setUpList(worklist);
setUpPanel(worklist);
setUpScalePanel(worklist, viewer);
setUpShortcuts(worklist, viewer);
setUpDownloads(worklist);
setUpReport(worklist);
setUpComparison(worklist);
setUpConnection();
onNewKey(() => worklist.retry());
setUpKey();

$("show-help").onclick = () => $("help").showModal();
$("close-help").onclick = () => $("help").close();
for (const type of ["pointerdown", "keydown", "wheel"]) {
  $("workspace").addEventListener(type, () => (worklist.leading = false), { capture: true, passive: true });
}
addEventListener("beforeunload", (event) => {
  if (worklist.photos.some((photo) => photo.unsaved)) event.preventDefault();
});
worklist.changed();

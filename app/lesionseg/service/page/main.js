// Puts the page together.

import { $ } from "./dom.js";
import { setUpDownloads } from "./downloads.js";
import { setUpIntake } from "./intake.js";
import { setUpKey } from "./key.js";
import { setUpList } from "./list.js";
import { setUpPanel } from "./panel.js";
import { setUpReport } from "./report.js";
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
setUpPanel(worklist, viewer);
setUpShortcuts(worklist, viewer);
setUpDownloads(worklist);
setUpReport(worklist);
setUpKey();

$("show-help").onclick = () => $("help").showModal();
$("close-help").onclick = () => $("help").close();
addEventListener("beforeunload", (event) => {
  if (worklist.photos.some((photo) => photo.unsaved)) event.preventDefault();
});
worklist.changed();

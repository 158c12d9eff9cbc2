// The three ways in: pick, drop and paste.

import { $, notify } from "./dom.js";
import { isDerived } from "./names.js";
import { counted } from "./wording.js";

const isHidden = (name) => name.startsWith(".") || ["__MACOSX", "DICOMDIR", "Thumbs.db"].includes(name);

async function filesBelow(entry) {
  if (isHidden(entry.name)) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const [reader, files] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
    for (const child of batch) files.push(...(await filesBelow(child)));
  }
}

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const lists = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesBelow(entry) : [item.getAsFile()];
  });
  return (await Promise.all(lists)).flat();
}

export function setUpIntake(worklist) {
  function take(files) {
    const photos = files.filter((file) => !isDerived(file.name));
    const skipped = files.length - photos.length;
    if (skipped) notify(`Left out ${counted(skipped, "file")} named as a mask or an overlay.`);
    else if (!files.length) notify("There was no photo in that. Save the photo as a file, then add it.");
    worklist.add(photos);
  }

  $("add").onclick = $("choose").onclick = () => $("files").click();
  $("files").onchange = ({ target }) => {
    if (target.files.length) take([...target.files]);
    target.value = "";
  };
  addEventListener("paste", (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    take([...event.clipboardData.files]);
  });
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    dropped(event.dataTransfer).then(take, () => notify("That folder could not be read."));
  });
}

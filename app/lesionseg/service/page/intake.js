// The three ways in: pick, drop and paste. The service says which files are photos, and which mask is whose.

import { isReadable, post } from "./api.js";
import { $, notify } from "./dom.js";
import { onNewKey } from "./key.js";
import { byName, endAlike, namer, parted, shown } from "./names.js";
import { Photo } from "./photo.js";
import { readReview } from "./review-file.js";
import { counted, listed } from "./wording.js";

const HEAD_BYTES = 132; // by which the service knows a format
const TABLE = /(\.csv|(^|\/)manifest\.json)$/i;
const LARGEST_TABLE_BYTES = 30_000_000;

const named = (file, name = file.webkitRelativePath || file.name) => ({ file, name });

async function filesBelow(entry) {
  if (entry.isFile) return [named(await new Promise((resolve, reject) => entry.file(resolve, reject)), entry.fullPath.slice(1))];
  const [reader, files] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const child of batch) files.push(...(await filesBelow(child)));
  }
}

async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const lists = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesBelow(entry) : [named(item.getAsFile())];
  });
  return (await Promise.all(lists)).flat();
}

/** The start of the file, or all of a table, in base64. An unreadable file fails later, by name. */
function contentOf({ file, name }) {
  const reader = new FileReader();
  reader.readAsDataURL(file.slice(0, TABLE.test(name) && file.size <= LARGEST_TABLE_BYTES ? file.size : HEAD_BYTES));
  return new Promise((resolve) => (reader.onloadend = () => resolve(reader.result?.split(",")[1] ?? "")));
}

async function haveSameBytes(...files) {
  const [a, b] = await Promise.all(files.map(async (file) => new Uint8Array(await file.arrayBuffer())));
  return a.every((byte, index) => byte === b[index]);
}

/** Whether `given` is the photo's own file again, perhaps from the place that it was moved to. */
async function isFileOf(photo, { file, name }) {
  if (await isReadable(photo.file)) {
    const path = parted(photo.name)[0] + photo.file.name;
    return endAlike(path, name) && haveSameBytes(photo.file, file).catch(() => false);
  }
  if (!photo.sha256) return endAlike(photo.name, name);
  return post("review/photo", {}, { file }).then(async (reply) => (await reply.json()).sha256 === photo.sha256, () => false);
}

class Intake {
  #worklist;
  #unsorted = []; // until the service has answered
  #companions = new Map(); // masks and tables by name, which may come before or after their photos
  #owners = new WeakMap(); // a mask leaves with its photo, or the next patient's IMG_0001.JPG would get it
  #contents = new WeakMap();
  #turn = Promise.resolve();

  constructor(worklist) { this.#worklist = worklist; }

  take(files) {
    this.#turn = this.#turn.then(async () => {
      this.#unsorted.push(...files.toSorted((a, b) => byName(a.name, b.name)));
      try {
        if (this.#unsorted.length) await this.#sortOut();
      } catch (error) {
        notify(`Nothing was added yet. ${error.message}`, ["Try again", () => this.take([])]);
      }
    });
  }

  async #reviewsAmong(files, notes) {
    const reviews = new Map();
    const newestLast = (a, b) => a.file.lastModified - b.file.lastModified;
    for (const given of files.filter(({ name }) => /\.json$/i.test(name)).sort(newestLast)) {
      const entries = await readReview(given.file).catch((error) => notes.push(`${shown(given.name)} ${error.message}`) && []);
      if (entries) reviews.set(given, entries);
    }
    return reviews;
  }

  async #repeatsAmong(files) {
    const repeats = new Map();
    for (const given of files) {
      const alike = this.#worklist.photos.filter(({ file }) => file.size === given.file.size && file.name === given.file.name);
      for (const photo of alike) if (!repeats.has(given) && (await isFileOf(photo, given))) repeats.set(given, photo);
    }
    for (const [{ file }, photo] of repeats) photo.file = file;
    return repeats;
  }

  /** What the service says of each file. The open photos go too, since a new one may change their masks' names. */
  async #ask(files) {
    const listing = [];
    for (const given of files) {
      if (!this.#contents.has(given)) this.#contents.set(given, await contentOf(given));
      listing.push({ name: given.name, content: this.#contents.get(given) });
    }
    const reply = await (await post("review/files", {}, { files: JSON.stringify(listing) })).json();
    return new Map(files.map((given, index) => [given, reply[index]]));
  }

  async #sortOut() {
    const [worklist, notes] = [this.#worklist, []];
    const reviews = await this.#reviewsAmong(this.#unsorted, notes);
    const repeats = await this.#repeatsAmong(this.#unsorted);
    const unused = namer(worklist.photos.map(({ name }) => name));
    const fresh = this.#unsorted
      .filter((given) => !reviews.has(given) && !repeats.has(given))
      .map(({ file, name }) => new Photo(file, unused(name), worklist.changed));
    for (const { name } of fresh) this.#companions.delete(name);
    const isOrphan = (given) => this.#owners.has(given) && !worklist.photos.includes(this.#owners.get(given));
    const older = [...this.#companions.values()].filter((given) => !isOrphan(given));
    const answers = await this.#ask([...worklist.photos, ...fresh, ...older]);
    const ofKind = (...kinds) => fresh.filter((given) => kinds.includes(answers.get(given).kind));
    this.#unsorted = [];

    for (const entries of reviews.values()) worklist.earlier.addReview(entries);
    for (const given of ofKind("mask", "table")) this.#companions.set(given.name, given);
    for (const photo of [...worklist.photos, ...ofKind("photo")]) {
      const { downloads, mask, result } = answers.get(photo) ?? {};
      photo.downloadNames = downloads ?? photo.downloadNames;
      if (mask) {
        worklist.earlier.addMask(photo, this.#companions.get(mask).file, result);
        this.#owners.set(this.#companions.get(mask), photo);
      }
      if (photo.ready) worklist.earlier.applyTo(photo, worklist.photos);
    }
    worklist.add(ofKind("photo"));
    worklist.retry(...repeats.values());

    const strays = ofKind("mask").filter((given) => !this.#owners.has(given)).map(({ name }) => shown(name));
    const others = ofKind("other").map((given) => `${shown(given.name)} (${answers.get(given).reason})`);
    const awaited = [...reviews.values()].flat().length;
    if (awaited && !worklist.photos.length) notes.push(`The review holds ${counted(awaited, "photo")}. Add them to go on.`);
    if (repeats.size) notes.push(`${counted(repeats.size, "photo")} had been added already.`);
    if (strays.length) notes.push(`No single photo belongs to ${listed(strays)}. Add each mask with its photo.`);
    if (others.length) notes.push(`Left out ${listed(others)}.`);
    if (!notes.length && !reviews.size && !ofKind("photo", "mask").length) notes.push("There was no photo in that.");
    if (notes.length) notify(notes.join(" "));
  }
}

export function setUpIntake(worklist) {
  const intake = new Intake(worklist);
  const take = (files) =>
    files.length ? intake.take(files) : notify("There was no photo in that. Save the photo as a file, then add it.");
  onNewKey(() => intake.take([]));

  $("add").onclick = $("choose").onclick = () => $("files").click();
  $("add-folder").onclick = $("choose-folder").onclick = () => $("folder").click();
  $("files").onchange = $("folder").onchange = ({ target }) => {
    if (target.files.length) take([...target.files].map((file) => named(file)));
    target.value = "";
  };
  addEventListener("paste", (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    take([...event.clipboardData.files].map((file) => named(file)));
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

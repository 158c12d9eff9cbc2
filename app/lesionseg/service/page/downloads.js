// Files to take away. Each is made from the step that was showing when it was asked for.

import * as api from "./api.js";
import { csv } from "./csv.js";
import { $, all, html, notify } from "./dom.js";
import { downloadName, shown } from "./names.js";
import { counted, warningsAt } from "./wording.js";
import { zip } from "./zip.js";

const KEEP_URL_MS = 60_000;

function save(name, blob) {
  const url = URL.createObjectURL(blob);
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEEP_URL_MS);
}

function origin(photo, step) {
  const { model, confidence } = photo.found[step.method];
  return {
    file: photo.name,
    method: step.method,
    model,
    corrected: Boolean(step.drawn),
    checked: step.checked,
    confidence: step.drawn ? null : confidence,
    needs_review: photo.needsReviewAt(step),
    warnings: warningsAt(photo, step),
  };
}

async function row(photo, step) {
  const { image, measurements } = await step.measure(photo.file);
  const { border_sharpness: sectors, ...figures } = measurements;
  const about = origin(photo, step);
  return {
    ...about,
    model: about.model.name,
    warnings: about.warnings.map(({ code }) => code).join(" "),
    model_sha256: about.model.sha256,
    ...image,
    ...figures,
    ...Object.fromEntries(sectors.map((value, index) => [`border_sharpness_${index + 1}`, value])),
  };
}

async function json(photo, step) {
  const { image, measurements, outlines } = await step.measure(photo.file);
  const text = JSON.stringify({ ...origin(photo, step), image, measurements, outlines });
  return new Blob([text], { type: "application/json" });
}

async function mask(photo, step) {
  const png = atob((await step.measure(photo.file)).mask_png);
  return new Blob([Uint8Array.from(png, (character) => character.charCodeAt(0))], { type: "image/png" });
}

const served = (format) => async (photo, step) => (await api.border(photo.file, step, format)).blob();

const KINDS = {
  mask: { ending: "_segmentation.png", make: mask, holdsBorder: true },
  overlay: { ending: "_overlay.png", make: served("overlay") },
  geojson: { ending: ".geojson", make: served("geojson"), holdsBorder: true },
  csv: { ending: "_measurements.csv", make: async (photo, step) => csv([await row(photo, step)]) },
  json: { ending: "_measurements.json", make: json, holdsBorder: true },
  "dicom-seg": { ending: "_segmentation.dcm", make: served("dicom-seg"), holdsBorder: true },
};

async function downloadOne({ current: photo, photos }, { ending, make, holdsBorder }) {
  const { step } = photo;
  save(downloadName(photo, photos, ending), await make(photo, step));
  if (holdsBorder) photo.markDownloaded(step);
}

async function downloadAll({ photos }, withMasks) {
  const chosen = photos.map((photo) => [photo, photo.ready && photo.step]);
  const [rows, masks] = [[], []];
  for (const [photo, step] of chosen) {
    const figures = step && (await row(photo, step).catch((error) => {
      throw new Error(`${shown(photo.name)}: ${error.message}`);
    }));
    rows.push(figures || { file: photo.name, error: photo.error?.message ?? "Not outlined yet." });
    if (step && withMasks) masks.push([downloadName(photo, photos, KINDS.mask.ending), await mask(photo, step)]);
  }
  if (withMasks) {
    save("masks.zip", await zip([...masks, ["measurements.csv", csv(rows)]]));
    for (const [photo, step] of chosen) if (step.drawn) photo.markDownloaded(step);
  } else {
    save("measurements.csv", csv(rows));
  }
  const lacking = chosen.filter(([, step]) => !step).length;
  if (lacking) notify(`No result for ${counted(lacking, "photo")}. The table’s error column says why.`);
}

function onClick(button, work) {
  button.onclick = async () => {
    if (button.hasAttribute("aria-busy")) return;
    button.setAttribute("aria-busy", true);
    await work().catch((error) => notify(`Nothing was downloaded. ${error.message}`));
    button.removeAttribute("aria-busy");
  };
}

export function setUpDownloads(worklist) {
  for (const button of all("[data-download]")) onClick(button, () => downloadOne(worklist, KINDS[button.dataset.download]));
  onClick($("download-all"), () => downloadAll(worklist, true));
  onClick($("download-table"), () => downloadAll(worklist, false));
}

// Files to take away. Each is made from what was showing when it was asked for.

import { fromBase64, post } from "./api.js";
import { $, all, download, notify } from "./dom.js";
import { shown } from "./names.js";
import { entryOf, reviewFile } from "./review-file.js";
import { downloadZip } from "./vendor/client-zip.js";
import { counted, listed } from "./wording.js";

/** A photo as it is now, which later changes leave alone. */
function snapshot(photo) {
  const { step, scale, scaleQuery, file } = photo;
  const result = () => step.border.measure(file, step.checked, scaleQuery);
  return {
    result,
    row: async () => ({ file: photo.name, photo_sha256: photo.sha256, ...(await result()).row }),
    mask: async () => fromBase64((await result()).mask_png, "image/png"),
    async served(format) {
      await result();
      return (await step.border.send(file, step.checked, scaleQuery, { format })).blob();
    },
    markSaved(parts) {
      if (parts.includes("border")) photo.history.markSaved(step.border);
      if (parts.includes("border") && step.border.provenance !== "automatic") photo.history.markBordersSaved(step);
      if (parts.includes("check")) photo.history.markSaved(step);
      if (parts.includes("scale")) photo.savedScale = scale;
    },
  };
}

const table = async (rows) => (await post("review/table", {}, { rows: JSON.stringify(rows) })).blob();

async function json(taken, photo) {
  const { mask_png, row, ...reply } = await taken.result();
  return new Blob([JSON.stringify({ file: photo.name, ...reply })], { type: "application/json" });
}

const EVERYTHING = ["border", "check", "scale"];
const KINDS = {
  mask: { holds: ["border"], make: (taken) => taken.mask() },
  overlay: { holds: [] },
  geojson: { holds: EVERYTHING },
  csv: { holds: ["check", "scale"], make: async (taken) => table([await taken.row()]) },
  json: { holds: EVERYTHING, make: json },
  "dicom-seg": { holds: ["border"] },
  "dicom-sr": { holds: EVERYTHING },
  "dicom-sc": { holds: [] },
};

async function downloadOne({ current: photo }, format) {
  const [taken, { holds, make }] = [snapshot(photo), KINDS[format]];
  const blob = await (make ? make(taken, photo) : taken.served(format));
  download(photo.downloadNames[format].replaceAll("/", "_"), blob); // a download cannot make folders
  taken.markSaved(holds);
}

/** A photo without a result gets a row that says why, and stops no other. */
async function downloadAll({ photos }, withMasks) {
  const [rows, masks, done, lacking] = [[], [], [], []];
  for (const [photo, taken] of photos.map((photo) => [photo, photo.ready && snapshot(photo)])) {
    try {
      if (!taken) throw photo.error ?? { code: "not_outlined", message: "Not outlined yet." };
      const name = withMasks ? photo.downloadNames.mask : null;
      if (withMasks) masks.push({ name, input: await taken.mask() });
      rows.push({ ...(await taken.row()), mask: name });
      done.push(taken);
    } catch ({ code, message }) {
      rows.push({ file: photo.name, error_code: code, error: message });
      lacking.push(shown(photo.name));
    }
  }
  const measurements = { name: "measurements.csv", input: await table(rows) };
  if (withMasks) download("masks.zip", await downloadZip([...masks, measurements]).blob());
  else download(measurements.name, measurements.input);
  for (const taken of done) taken.markSaved(withMasks ? EVERYTHING : KINDS.csv.holds);
  if (lacking.length) notify(`No result for ${listed(lacking)}. The table’s error column says why.`);
}

/** Asks nothing of the service, so work can be saved while it is down. */
function saveReview({ photos, earlier }) {
  const ready = photos.filter((photo) => photo.ready);
  const unopened = photos.filter((photo) => !photo.ready).flatMap((photo) => earlier.claimedBy(photo) ?? []);
  const entries = [...ready.map(entryOf), ...unopened, ...earlier.entries];
  download(`review-${new Date().toLocaleDateString("sv")}.json`, reviewFile(entries)); // Swedish dates are ISO 8601
  for (const photo of ready) {
    snapshot(photo).markSaved(EVERYTHING);
    photo.history.markBordersSaved();
  }
  notify(`Saved the review of ${counted(entries.length, "photo")}. To go on later, add that file with the photos.`);
}

export function setUpDownloads(worklist) {
  function onClick(button, work) {
    button.onclick = async () => {
      if (button.hasAttribute("aria-busy")) return;
      button.setAttribute("aria-busy", true);
      try {
        await work();
      } catch (error) {
        notify(`Nothing was downloaded. ${error.message}`);
      }
      button.removeAttribute("aria-busy");
      worklist.changed();
    };
  }
  for (const button of all("[data-download]")) onClick(button, () => downloadOne(worklist, button.dataset.download));
  onClick($("download-all"), () => downloadAll(worklist, true));
  onClick($("download-table"), () => downloadAll(worklist, false));
  onClick($("save"), () => saveReview(worklist));
}

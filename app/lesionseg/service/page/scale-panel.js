// Where the millimetres come from, and giving one photo's scale to the others.

import { $, ask, html, notify, setText } from "./dom.js";
import { counted, scaleText, warningsOf } from "./wording.js";

/** Millimetres per pixel carry over only between photos from one camera, whichever way up it was held. */
function isLike(photo, other) {
  const sides = ({ size }) => String([size.width, size.height].sort((a, b) => a - b));
  return sides(photo) === sides(other) && photo.pixelAspect === other.pixelAspect;
}

async function setScales(scales) {
  for (const [photo, scale] of scales) photo.scale = scale;
  for (const [photo] of scales) await photo.measure();
}

async function applyToAll({ current: photo, photos }) {
  const scale = { source: "copied", mm_per_pixel: photo.mmPerPixel, from: photo.scale?.from ?? photo.name };
  const others = photos.filter((other) => other.ready && other !== photo);
  let chosen = others.filter((other) => isLike(photo, other));
  const [unlike, lacking] = [others.length - chosen.length, chosen.filter((other) => !other.mmPerPixel)];
  if (lacking.length < chosen.length) {
    const scaled = counted(chosen.length - lacking.length, "other photo");
    const question = `There is already a scale on ${scaled}. Which photos should get this one?`;
    const choices = [[`All ${chosen.length}`, chosen]];
    if (lacking.length) choices.unshift([`The ${lacking.length} without a scale`, lacking]);
    chosen = choices[await ask(question, choices.map(([label]) => label))]?.[1];
    if (!chosen) return;
  }
  const before = chosen.map((other) => [other, other.scale]);
  const left = unlike ? ` It does not fit ${counted(unlike, "photo")} of another size in pixels.` : "";
  const undo = chosen.length ? ["Take it back", () => setScales(before)] : null;
  notify(`Gave the scale to ${counted(chosen.length, "photo")}.${left}`, undo);
  await setScales(chosen.map((other) => [other, scale]));
}

function removeScale(photo) {
  const before = photo.scale;
  photo.setScale(before ? null : { source: "none" });
  notify("Removed the scale.", ["Put it back", () => photo.setScale(before)]);
  $("stage").focus({ preventScroll: true });
}

export function setUpScalePanel(worklist, viewer) {
  const cautioned = new WeakSet();
  $("set-scale").onclick = (click) => viewer.choose("scale", !click.detail);
  $("clear-scale").onclick = () => removeScale(worklist.current);
  $("read-ruler").onclick = () => worklist.current.setScale(null);
  $("scale-for-all").onclick = () => applyToAll(worklist);

  worklist.onChange(() => {
    const photo = worklist.current;
    if (!photo?.ready) return;
    const [{ scale, scaleUsed }, { ofScale }] = [photo, warningsOf(photo)];
    const isDoubted = Boolean(scaleUsed) && ofScale.length > 0;
    setText($("scale-text"), scaleText(photo));
    $("scale-text").hidden = !scaleUsed && ofScale.length > 0; // the service's sentence says why
    $("scale-warnings").className = isDoubted ? "warnings" : "note";
    $("scale-warnings").replaceChildren(...ofScale.map(({ message }) => html("li", {}, message)));
    setText($("set-scale"), scaleUsed ? "Change" : "Mark a length");
    $("clear-scale").hidden = !scaleUsed || scaleUsed.source === "dicom";
    $("read-ruler").hidden = scale?.source !== "none";
    $("scale-for-all").hidden = !scaleUsed || worklist.photos.length < 2;
    $("scale-for-all").disabled = worklist.isWorking;
    // On a small screen the figures are out of sight when a length is typed.
    if (isDoubted && scale && !cautioned.has(scale) && cautioned.add(scale)) notify(ofScale[0].message);
  });
}

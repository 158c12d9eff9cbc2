// What photos and their downloads are called.

const folded = (name) => name.normalize().toLowerCase(); // as Windows and macOS compare names
const stemOf = (name) => name.replace(/(?<=.)\.[^.]+$/s, "");

export const isDerived = (name) => /_(segmentation|overlay|superpixels)$/.test(stemOf(name));

/** Control and direction characters could make one name look like another. */
export const shown = (name) => name.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");

/** `name`, or "name (2)" and so on where a photo has it already. Every pasted photo is called image.png. */
export function unused(name, photos) {
  const taken = new Set(photos.map((photo) => folded(photo.name)));
  const stem = stemOf(name);
  let candidate = name;
  for (let count = 2; taken.has(folded(candidate)); count++) {
    candidate = `${stem} (${count})${name.slice(stem.length)}`;
  }
  return candidate;
}

/** The training package pairs NAME.ext with NAME_segmentation.png, or with NAME.ext_segmentation.png. */
export function downloadName(photo, photos, ending) {
  const stem = stemOf(photo.name);
  const shared = photos.some(
    (other) => other !== photo && [stemOf(other.name), other.name].map(folded).includes(folded(stem)),
  );
  return `${shared ? photo.name : stem}${ending}`.replace(/[\p{Cc}/\\]/gu, "_");
}

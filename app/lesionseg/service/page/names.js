// What photos are called on the page. The service says what their downloads are called.

const folded = (name) => name.normalize().toLowerCase(); // as Windows and macOS compare names

/** Control and direction characters could make one name look like another. */
export const shown = (name) => name.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");

/** [folder with its last slash, file name]. */
export const parted = (name) => [name.slice(0, name.lastIndexOf("/") + 1), name.slice(name.lastIndexOf("/") + 1)];

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Whether two paths could be one file, reached once through its folder and once from further down. */
export const endAlike = (a, b) => `/${a}`.endsWith(`/${b}`) || `/${b}`.endsWith(`/${a}`);

/** Gives a name back, or "name (2)" and so on if it is taken. Every pasted photo is called image.png. */
export function namer(names) {
  const taken = new Set(names.map(folded));
  return (name) => {
    let candidate = name;
    for (let count = 2; taken.has(folded(candidate)); count++) candidate = name.replace(/(\.[a-z]\w*)?$/i, ` (${count})$1`);
    taken.add(folded(candidate));
    return candidate;
  };
}

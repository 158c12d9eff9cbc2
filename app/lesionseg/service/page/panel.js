// The results beside the photo, and the choices that go with them.

import { $, all, html, notify, setText } from "./dom.js";
import { figureRows, sizeTiles } from "./figures.js";
import { overlap } from "./geometry.js";
import { shown } from "./names.js";
import { METHODS, percent, scaleText, verdict, warningsAt } from "./wording.js";

function comparison(photo) {
  const [name, other] = [METHODS[photo.otherMethod], photo.found[photo.otherMethod]];
  if (!other) return [`Running ${name}…`];
  if (!other.outlines.length) return [`${name} found no lesion.`];
  return [
    html("span", { class: "key own" }, photo.step.drawn ? "Corrected" : METHODS[photo.step.method]),
    html("span", { class: "key other" }, name),
    `${percent(overlap(photo.outlines, other.outlines))}\u00a0overlap`,
  ];
}

function showResults(photo, comparing) {
  const { step } = photo;
  const { tone, title, text } = verdict(photo);
  $("verdict").className = tone;
  setText($("verdict-title"), title);
  setText($("verdict-text"), text);
  $("warnings").replaceChildren(...warningsAt(photo, step).map(({ message }) => html("li", {}, message)));
  $("accept").hidden = !photo.needsReview;
  $("restore").hidden = !step.drawn;
  $("no-lesion").hidden = !photo.outlines.length;
  for (const button of all("[data-method]")) button.setAttribute("aria-pressed", button.dataset.method === step.method);
  $("compare").checked = comparing;
  $("comparison").replaceChildren(...(comparing ? comparison(photo) : []));

  $("measure-error").hidden = !step.error;
  setText($("measure-error-text"), step.error?.message ?? "");
  $("sizes").setAttribute("aria-busy", !step.measured);
  $("sizes").replaceChildren(...sizeTiles(step.measured?.measurements));
  $("figures").replaceChildren(...figureRows(step.measured?.measurements));
  setText($("scale-text"), scaleText(photo));
  setText($("set-scale"), photo.mmPerPixel ? "Change" : "Mark a length");
  $("clear-scale").hidden = !step.scale;
  $("unsaved").hidden = !photo.unsaved;
  all('[data-download="dicom-seg"]')[0].hidden = !photo.dicom;
}

export function setUpPanel(worklist, viewer) {
  const asked = new WeakSet();
  let lastChoice = null;

  async function useMethod(button) {
    const [photo, { method }] = [worklist.current, button.dataset];
    const { step } = photo;
    const choice = (lastChoice = {});
    if (method === step.method) return;
    button.setAttribute("aria-busy", true);
    try {
      await photo.find(method);
      if (photo.step !== step || choice !== lastChoice) return; // something else was done in the meantime
      photo.change({ method, drawn: null, checked: false });
      if (step.drawn) notify(`The ${METHODS[method]} border replaced your correction. Undo brings it back.`);
    } catch (error) {
      notify(error.message);
    } finally {
      button.removeAttribute("aria-busy");
    }
  }

  async function findOther(photo) {
    if (photo.found[photo.otherMethod] || asked.has(photo)) return;
    asked.add(photo);
    try {
      await photo.find(photo.otherMethod);
      worklist.changed();
    } catch (error) {
      asked.delete(photo);
      notify(error.message);
      worklist.compare(false);
    }
  }

  // These buttons vanish once used, so the focus needs somewhere to go.
  const changing = (changes) => () => {
    worklist.current.change(changes());
    $("stage").focus({ preventScroll: true });
  };
  $("accept").onclick = changing(() => ({ checked: true }));
  $("restore").onclick = changing(() => ({ drawn: null }));
  $("no-lesion").onclick = changing(() => ({ drawn: [] }));
  $("clear-scale").onclick = changing(() => ({ scale: null }));
  $("set-scale").onclick = (click) => viewer.choose("scale", !click.detail);
  $("remeasure").onclick = () => worklist.current.measure();
  $("compare").onchange = () => worklist.compare($("compare").checked);
  for (const button of all("[data-method]")) button.onclick = () => useMethod(button);
  $("remove").onclick = () => {
    const photo = worklist.current;
    if (!photo.unsaved || confirm("Your correction has not been downloaded. Remove the photo anyway?")) worklist.remove(photo);
  };

  worklist.onChange(() => {
    const photo = worklist.current;
    $("results").hidden = !photo?.ready;
    setText($("name"), shown(photo?.name ?? ""));
    setText($("dimensions"), photo?.ready ? `${photo.size.width} × ${photo.size.height} pixels${photo.dicom ? " · DICOM" : ""}` : "");
    if (!photo?.ready) return;
    showResults(photo, worklist.comparing);
    if (worklist.comparing) findOther(photo);
  });
}

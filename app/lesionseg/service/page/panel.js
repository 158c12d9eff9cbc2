// The results beside the photo, and the choices that go with them.

import { $, all, html, notify, setText } from "./dom.js";
import { figureRows, sizeTiles } from "./figures.js";
import { overlap } from "./geometry.js";
import { models } from "./models.js";
import { shown } from "./names.js";
import { METHODS, counted, patientText, percent, verdict, warningsOf } from "./wording.js";

export function checkAndGoOn(worklist) {
  if (!worklist.current.ready) return;
  worklist.current.check();
  if (!worklist.selectDoubtful()) notify(`No other photo needs review${worklist.isWorking ? " so far" : ""}.`);
}

function comparison(photo) {
  const [name, { pending, outlines }] = [METHODS[photo.otherMethod], photo.rival];
  if (pending) return [`Running ${name}…`];
  if (!outlines.length) return [`${name} found no lesion.`];
  return [
    html("span", { class: "key own" }, photo.border.provenance === "automatic" ? METHODS[photo.recipe.method] : "Corrected"),
    html("span", { class: "key other" }, name),
    `${percent(overlap(photo.outlines, outlines))}\u00a0overlap`,
  ];
}

/** What is awaited keeps its old words, dimmed, so that the buttons below do not jump between two clicks. */
function showVerdict(photo, isSamePhoto) {
  const isAwaited = isSamePhoto && !photo.result && !photo.error;
  const { tone, title, text } = verdict(photo);
  const messages = [photo.maskError, ...warningsOf(photo).ofBorder.map(({ message }) => message)].filter(Boolean);
  if (!(isAwaited && photo.border.pending)) {
    $("verdict").className = `verdict ${tone}`;
    setText($("verdict-title"), title);
    setText($("verdict-text"), text);
  }
  for (const id of ["verdict", "warnings"]) $(id).setAttribute("aria-busy", isAwaited);
  if (!isAwaited) $("warnings").replaceChildren(...messages.map((message) => html("li", {}, message)));
  setText($("accept"), photo.step.checked ? "Remove the check" : "Mark as checked");
  $("restore").disabled = photo.border.provenance === "automatic" && photo.border.followsRecipe && !photo.recipe.at;
  $("no-lesion").disabled = !photo.outlines.length;
}

function showChoices({ current: photo, photos, comparing }) {
  const { recipe, border } = photo;
  const style = recipe.style ?? border.origin.style ?? "balanced";
  for (const button of all("[data-style]")) button.setAttribute("aria-pressed", button.dataset.style === style);
  for (const button of all("[data-method]")) button.setAttribute("aria-pressed", button.dataset.method === recipe.method);
  const offered = models.filter(({ method }) => method === recipe.method);
  if ($("model").dataset.of !== recipe.method) {
    const options = offered.map(({ name, description }) => html("option", { value: name, title: description }, name));
    $("model").replaceChildren(...options);
    $("model").dataset.of = recipe.method;
  }
  if ($("model").value !== recipe.model) $("model").value = recipe.model;
  setText($("recipe-for-all"), photos.length > 1 ? "Use for all photos" : "Use for the next photos");
  $("compare").checked = comparing;
  $("comparison").replaceChildren(...(comparing ? comparison(photo) : []));
}

function showFigures({ result, error, unsaved, dicom }) {
  $("measure-error").hidden = !error;
  setText($("measure-error-text"), error?.message ?? "");
  $("sizes").setAttribute("aria-busy", !result);
  $("sizes").replaceChildren(...sizeTiles(result?.measurements));
  $("figures").replaceChildren(...figureRows(result?.measurements));
  $("unsaved").hidden = !unsaved;
  $("dicom-downloads").hidden = !dicom;
}

/** Borders that a person has checked or corrected stay as they are. */
async function useForAll(worklist) {
  const { method, model, style } = worklist.current.recipe;
  const choice = { method, model, style };
  worklist.recipe = { ...worklist.recipe, ...choice };
  const isUntouched = (photo) => photo.ready && photo.provenance === "automatic" && worklist.photos.includes(photo);
  const kept = worklist.photos.filter((photo) => photo.ready && !isUntouched(photo) && photo !== worklist.current).length;
  notify(`Photos are now outlined this way${kept ? `, but for ${counted(kept, "photo")} that you checked or corrected` : ""}.`);
  for (const photo of [...worklist.photos]) {
    if (isUntouched(photo) && Object.keys(choice).some((part) => photo.recipe[part] !== choice[part])) await photo.ask(choice);
  }
}

function remove(worklist) {
  const photo = worklist.current;
  if (photo.unsaved && !confirm("Your work on this photo has not been saved. Remove it anyway?")) return;
  notify(`Removed ${shown(photo.name)}.`, ["Put it back", worklist.remove(photo)]);
}

export function setUpPanel(worklist) {
  const asked = new WeakSet();
  let last = null;

  async function findRival(photo) {
    const { rival } = photo;
    if (asked.has(rival)) return;
    asked.add(rival);
    try {
      await photo.findRival();
      worklist.changed();
    } catch (error) {
      asked.delete(rival);
      notify(error.message);
      worklist.compare(false);
    }
  }

  const choose = (button, changes) => () => button.getAttribute("aria-pressed") === "true" || worklist.current.ask(changes);
  for (const button of all("[data-style]")) button.onclick = choose(button, { style: button.dataset.style });
  for (const button of all("[data-method]")) {
    button.onclick = choose(button, { method: button.dataset.method, model: "default", points: [] });
  }
  $("model").onchange = () => worklist.current.ask({ model: $("model").value, points: [] });
  $("recipe-for-all").onclick = () => useForAll(worklist);
  $("compare").onchange = () => worklist.compare($("compare").checked);

  // These buttons are disabled once used, so the focus needs somewhere to go.
  const changing = (borderOf) => () => {
    worklist.current.change(borderOf(worklist.current.border));
    $("stage").focus({ preventScroll: true });
  };
  $("restore").onclick = changing((border) => border.asked({ points: [], at: null }));
  $("no-lesion").onclick = changing((border) => border.withOutlines([]));
  $("accept").onclick = ({ detail }) => detail > 1 || worklist.current.check(!worklist.current.step.checked);
  $("accept-next").onclick = ({ detail }) => detail > 1 || checkAndGoOn(worklist);
  $("remove").onclick = ({ detail }) => detail > 1 || remove(worklist); // a double click's second half would meet the next photo
  $("remeasure").onclick = () => worklist.retry(worklist.current);

  worklist.onChange(() => {
    const photo = worklist.current;
    $("results").hidden = $("finish-up").hidden = !photo?.ready;
    setText($("name"), shown(photo?.name ?? ""));
    const kind = photo?.dicom ? " · DICOM" : "";
    setText($("dimensions"), photo?.ready ? `${photo.size.width} × ${photo.size.height} pixels${kind}` : "");
    setText($("patient"), photo?.dicom ? patientText(photo.dicom, "\n") : "");
    if (!photo?.ready) return;
    showVerdict(photo, photo === last);
    last = photo;
    showChoices(worklist);
    showFigures(photo);
    if (worklist.comparing) findRival(photo);
  });
}

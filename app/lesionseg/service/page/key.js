// The API key and its prompt. The key lives in this module's memory, or in the link that opened the page.

import { $ } from "./dom.js";

const PROBE_MS = 5000;
const listeners = [];
let key = "";
let asking = null;

export const authorization = (offered = key) => (offered ? { Authorization: `Bearer ${offered}` } : {});
export const onNewKey = (listener) => listeners.push(listener);
const isWellFormed = (offered) => /^[!-~]+$/.test(offered);

/** 204 if the key is accepted or none is needed, 401 if it is refused, and 0 if the service does not answer. */
export const keyStatus = (offered = key) =>
  fetch("key", { headers: authorization(offered), signal: AbortSignal.timeout(PROBE_MS) }).then(({ status }) => status, () => 0);

/** Resolves to whether a new key was given. Requests that are refused together share one prompt. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    const dialog = $("key-dialog");
    $("key-error").textContent = dialog.returnValue = "";
    dialog.onclose = () => {
      $("key").value = "";
      asking = null;
      resolve(dialog.returnValue === "accepted");
    };
    dialog.showModal();
  });
  return asking;
}

function use(offered) {
  key = offered;
  $("key-dialog").close("accepted");
  for (const listener of listeners) listener();
}

async function submit(event) {
  event.preventDefault();
  const offered = $("key").value.trim();
  const status = isWellFormed(offered) ? await keyStatus(offered) : 401;
  if (status === 204) return use(offered);
  $("key-error").textContent =
    status === 401
      ? "That key was not accepted. Check it and try again."
      : "The service cannot be reached. Check the connection and try again.";
  $("key").select();
}

async function checkKey() {
  const linked = new URLSearchParams(location.hash.slice(1)).get("key") ?? "";
  if (isWellFormed(linked)) use(linked);
  const tried = key;
  if ((await keyStatus()) === 401 && key === tried) askForKey();
}

export function setUpKey() {
  $("key-form").onsubmit = submit;
  $("key-cancel").onclick = () => $("key-dialog").close("");
  addEventListener("hashchange", checkKey);
  checkKey();
}

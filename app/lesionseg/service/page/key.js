// The API key and its prompt. The key lives in this module's memory and nowhere else.

import { $ } from "./dom.js";

let key = "";
let asking = null;

export const authorization = (offered = key) => (offered ? { Authorization: `Bearer ${offered}` } : {});

export async function isRefused(offered = key) {
  return (await fetch("key", { headers: authorization(offered) })).status === 401;
}

/** Resolves to whether a good key was given. Requests that are refused together share one prompt. */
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

async function submit(event) {
  event.preventDefault();
  const offered = $("key").value.trim();
  try {
    if (/^[!-~]+$/.test(offered) && !(await isRefused(offered))) {
      key = offered;
      $("key-dialog").close("accepted");
      return;
    }
    $("key-error").textContent = "That key was not accepted. Check it and try again.";
  } catch {
    $("key-error").textContent = "The service cannot be reached. Check the connection and try again.";
  }
  $("key").select();
}

export async function setUpKey() {
  $("key-form").onsubmit = submit;
  $("key-cancel").onclick = () => $("key-dialog").close("");
  if (await isRefused().catch(() => false)) askForKey();
}

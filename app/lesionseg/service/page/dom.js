// Building elements. Strings only ever become text nodes, never markup.

export const NOTICE_MS = 12_000;
const KEEP_URL_MS = 60_000;
let noticeTimer;

export const $ = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];

export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
  }
  return node;
}

export function html(tag, attributes = {}, ...children) {
  const node = setAttributes(document.createElement(tag), attributes);
  node.append(...children);
  return node;
}

export function svg(tag, attributes = {}, ...children) {
  const node = setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  node.append(...children);
  return node;
}

/** Leaves unchanged text alone, so that a screen reader does not announce it again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const pathOf = (rings) => rings.map((ring) => `M${ring.join("L")}Z`).join("");

/** `action` is an optional [label, function] for a button beside the text. */
export function notify(text, action) {
  const clear = () => $("notice").replaceChildren();
  $("notice").replaceChildren(html("span", {}, text));
  if (action) {
    $("notice").appendChild(html("button", {}, action[0])).onclick = () => {
      clear();
      action[1]();
    };
  }
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(clear, NOTICE_MS);
}

/** Resolves to the index of the button that was chosen, or to -1. */
export function ask(question, labels) {
  const dialog = $("question");
  const buttons = labels.map((label, index) => html("button", { value: index + 1, class: index ? null : "primary" }, label));
  $("question-text").textContent = question;
  $("answers").replaceChildren(...buttons, html("button", { value: 0 }, "Cancel"));
  for (const button of $("answers").children) button.onclick = () => dialog.close(button.value);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(Number(dialog.returnValue) - 1)));
}

export function download(name, blob) {
  const url = URL.createObjectURL(blob);
  html("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), KEEP_URL_MS);
}

// Calls to the service. Addresses are relative, so the page works under a proxy's sub-path.

import { $, setText } from "./dom.js";
import { askForKey, authorization, keyStatus } from "./key.js";

const SLOW_MS = 10_000;
const DEADLINE_MS = 60_000;
const SLOWEST_UPLOAD_BYTES_PER_MS = 100;
const POLL_MS = 1000;
const LONGEST_WAIT_S = 10;
const BUSY_TRIES = 60;
const BROKEN_TRIES = 4; // bounded, because the photo itself may be what breaks the connection

const slow = new Set(); // the controllers of requests that are overdue
let outage = null;

export class ServiceError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const isDown = (status) => !status || status >= 500;

function showConnection() {
  $("connection").hidden = !outage && !slow.size;
  $("resend").hidden = Boolean(outage);
  const text = outage
    ? "The service cannot be reached. Your work is kept, and goes on when it is back."
    : "The service is slow to answer.";
  setText($("connection-text"), text);
}

export function setUpConnection() {
  $("resend").onclick = () => slow.forEach((control) => control.abort("resend"));
}

async function untilServiceIsBack() {
  do await pause(POLL_MS);
  while (isDown(await keyStatus()));
  outage = null;
  showConnection();
}

/** The whole response; or "broken", "timeout" or "resend" where none came. */
async function exchange(address, body, files, signal) {
  const control = new AbortController();
  const uploadMs = files.reduce((sum, file) => sum + file.size, 0) / SLOWEST_UPLOAD_BYTES_PER_MS;
  const timers = [
    setTimeout(() => slow.add(control) && showConnection(), SLOW_MS),
    setTimeout(() => control.abort("timeout"), DEADLINE_MS + uploadMs),
  ];
  signal?.addEventListener("abort", () => control.abort());
  try {
    const method = body ? "POST" : "GET";
    const response = await fetch(address, { method, body, headers: authorization(), signal: control.signal });
    const whole = new Response(await response.arrayBuffer(), response);
    return { 502: "broken", 504: "timeout" }[whole.status] ?? whole;
  } catch {
    signal?.throwIfAborted();
    return control.signal.reason ?? "broken";
  } finally {
    timers.forEach(clearTimeout);
    slow.delete(control);
    showConnection();
  }
}

async function refusal(response) {
  const problem = await response.json().catch(() => null);
  const fallback =
    response.status === 413
      ? "The file is larger than the service accepts. Use a smaller copy."
      : `The service answered with error ${response.status}. Try again.`;
  return new ServiceError(problem?.code ?? "http_error", problem?.detail ?? fallback);
}

export const isReadable = (file) => file.slice(0, 1).arrayBuffer().then(() => true, () => false);

/** Waits through a restart, a full queue and a prompt for the key. */
async function request(address, body, files, signal) {
  for (let [busy, broken] = [0, 0]; ; ) {
    if ((await Promise.all(files.map(isReadable))).includes(false)) {
      throw new ServiceError("file_moved", "The file was moved or changed after it was added. Add it again.");
    }
    signal?.throwIfAborted();
    const sentWith = authorization().Authorization;
    const answer = await exchange(address, body, files, signal);
    if (answer.ok) return answer;
    if (answer === "resend") continue;
    // A refusal of the key that comes before the upload has ended can look like a broken connection.
    const status = (answer.status ?? 503) === 503 ? await keyStatus() : answer.status;
    if (status === 401) {
      const hasNewKey = authorization().Authorization !== sentWith;
      if (!hasNewKey && !(await askForKey())) throw new ServiceError("unauthorized", "This service needs a key.");
    } else if (status !== answer.status && isDown(status) && ++broken <= BROKEN_TRIES) {
      outage ??= untilServiceIsBack();
      showConnection();
      await outage;
    } else if (answer === "timeout") {
      throw new ServiceError("timeout", "The service did not answer in time. Try again.");
    } else if (answer === "broken") {
      if (++broken >= BROKEN_TRIES) throw new ServiceError("unreachable", "The photo could not be sent. Check the connection.");
      await pause((broken - 1) * POLL_MS);
    } else if (answer.status === 503 && ++busy < BUSY_TRIES) {
      await pause(1000 * Math.min(Number(answer.headers.get("Retry-After")) || 1, LONGEST_WAIT_S));
    } else {
      throw await refusal(answer);
    }
  }
}

export const get = (route) => request(route, undefined, []);

/** Each field is a Blob or a string. Empty values of the query are left out. */
export function post(route, query, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value instanceof Blob ? value : new Blob([value]), name);
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const files = Object.values(fields).filter((value) => value instanceof Blob);
  return request(`${route}?${new URLSearchParams(given)}`, body, files, signal);
}

export const fromBase64 = (text, type) => new Blob([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))], { type });

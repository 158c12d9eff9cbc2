// Calls to the service. Addresses are relative, so the page works under a proxy's sub-path.

import { askForKey, authorization, isRefused } from "./key.js";

const BUSY_TRIES = 20;
const LONGEST_WAIT_S = 10;

export class ServiceError extends Error {
  constructor(code, message) {
    super(message);
    this.code = code;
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

async function send(address, body) {
  try {
    return await fetch(address, { method: "POST", body, headers: authorization() });
  } catch {
    // A refusal that comes before the upload has ended can look like a broken connection.
    if (await isRefused().catch(() => false)) return new Response(null, { status: 401 });
    throw new ServiceError(
      "unreachable",
      "The photo could not be sent. Check the connection, and that the file has not moved or changed.",
    );
  }
}

async function post(route, query, file, outlines) {
  const body = new FormData();
  body.append("file", file, "photo"); // a file's name may be a patient's, and the service has no use for it
  if (outlines) body.append("outlines", JSON.stringify(outlines));
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  for (let tries = 1; ; tries++) {
    const response = await send(`${route}?${new URLSearchParams(given)}`, body);
    if (response.ok) return response;
    if (response.status === 401) {
      if (!(await askForKey())) throw new ServiceError("unauthorized", "This service needs a key.");
    } else if (response.status === 503 && tries < BUSY_TRIES) {
      const seconds = Math.min(Number(response.headers.get("Retry-After")) || 1, LONGEST_WAIT_S);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    } else {
      throw await refusal(response);
    }
  }
}

export const preview = async (file) => (await post("preview", {}, file)).blob();

/** A border in `format`: the person's if there is one, else the method's, which then names its model. */
export function border(file, { method, drawn, scale }, format = "json") {
  const query = { format, mm_per_pixel: scale?.mmPerPixel };
  return drawn ? post("measure", query, file, drawn) : post("segment", { method, ...query }, file);
}

// The models that the service has, the clinic's own among them.

import { get } from "./api.js";

export let models = [];

export async function loadModels() {
  if (!models.length) ({ models } = await (await get("models")).json());
}

export const installed = (method, name) => models.find((model) => model.method === method && model.name === name);

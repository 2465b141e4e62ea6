// Calls to the server.
import { setting, watchOtherTabs } from "./storage.js";

const token = setting("token", "");
const given = new URLSearchParams(location.search).get("token");
if (given) {
  token.value = given;
  history.replaceState(null, "", location.pathname + location.hash);
}
// After a restart, opening the new address in one tab mends the others.
watchOtherTabs("token", (value) => (token.value = value));

export class Failure extends Error {
  /**
   * @param {number} status 0 if the server did not answer
   * @param {{error?: string, columns?: string[]}} reply
   */
  constructor(status, reply = {}) {
    const cause = status ? `failed (${status}). Its terminal may say why` : "does not answer";
    super(reply.error ?? `The server ${cause}.`);
    this.status = status;
    this.columns = reply.columns ?? [];
  }

  /** Whether the request itself is at fault, so that it is no use to send it again. */
  get isRefusal() {
    return [400, 413, 422].includes(this.status);
  }
}

/** @param {unknown} error */
export function asFailure(error) {
  if (error instanceof Failure) return error;
  throw error;
}

/**
 * Leaves out what is empty, and repeats a name for each item of a list.
 * @param {string} route
 * @param {Record<string, string | number | boolean | string[] | null>} query
 */
export function address(route, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().flatMap((each) => (each === null || each === "" ? [] : [[name, `${each}`]])),
  );
  return `${route}?${new URLSearchParams(pairs)}`;
}

/** @returns {never} */
function unanswered() {
  throw new Failure(0);
}

/**
 * @param {string} route
 * @param {RequestInit} options
 */
async function request(route, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${token.value}` };
  const response = await fetch(`api/${route}`, { ...options, headers }).catch(unanswered);
  if (!response.ok) throw new Failure(response.status, await response.json().catch(() => ({})));
  return response;
}

/**
 * @param {string} route
 * @param {RequestInit} [options]
 * @returns {Promise<any>}
 */
export const call = async (route, options) =>
  (await request(route, options)).json().catch(unanswered);

/**
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
export function post(route, body = {}, signal) {
  const headers = { "Content-Type": "application/json" };
  return call(route, { method: "POST", headers, body: JSON.stringify(body), signal });
}

/** @param {string} route */
export async function download(route) {
  const response = await request(route);
  const link = document.createElement("a");
  const disposition = response.headers.get("Content-Disposition") ?? "";
  link.download = /filename="?([^";]+)/.exec(disposition)?.[1] ?? "labels";
  link.href = URL.createObjectURL(await response.blob().catch(unanswered));
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

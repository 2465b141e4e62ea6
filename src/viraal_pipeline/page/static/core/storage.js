// What the browser keeps. Never a message: `viraal forget` cannot reach it here.
import { Shared } from "./view.js";

const PREFIX = "viraal.";

/**
 * @param {string} name
 * @param {"localStorage" | "sessionStorage"} where
 * @returns {any} null if there is none
 */
export function recall(name, where = "localStorage") {
  try {
    return JSON.parse(window[where].getItem(PREFIX + name) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Says whether it worked: storage may be full or forbidden. null removes.
 * @param {string} name
 * @param {unknown} value
 * @param {"localStorage" | "sessionStorage"} where
 */
export function keep(name, value, where = "localStorage") {
  try {
    if (value === null) window[where].removeItem(PREFIX + name);
    else window[where].setItem(PREFIX + name, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} start */
export function recallAll(start) {
  try {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(PREFIX + start));
    return names.map((name) => recall(name.slice(PREFIX.length))).filter(Boolean);
  } catch {
    return [];
  }
}

/**
 * Calls back with what another tab keeps, or has removed, under a name that starts so.
 * @param {string} start
 * @param {(value: any, isRemoved: boolean) => void} listener
 */
export function watchOtherTabs(start, listener) {
  addEventListener("storage", ({ key, newValue, oldValue }) => {
    const value = newValue ?? oldValue;
    if (value && key?.startsWith(PREFIX + start)) listener(JSON.parse(value), newValue === null);
  });
}

/**
 * A value that outlives a reload.
 * @template T
 * @param {string} name
 * @param {T} initial
 * @returns {Shared<T>}
 */
export function setting(name, initial) {
  const shared = new Shared(recall(name) ?? initial);
  shared.watch((value) => keep(name, value));
  return shared;
}

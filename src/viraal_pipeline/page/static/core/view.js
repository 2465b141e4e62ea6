// The view library, and state that several parts share.
import { useLayoutEffect, useState } from "../vendor/hooks.js";
import htm from "../vendor/htm.js";
import { h } from "../vendor/preact.js";

export { useEffect, useId, useLayoutEffect, useMemo, useRef, useState } from "../vendor/hooks.js";
export { render } from "../vendor/preact.js";

const build = htm.bind(h);
/** @type {WeakMap<TemplateStringsArray, any>} */
const unwrapped = new WeakMap();

/**
 * A template. A line break in it is a space, as HTML and the formatter have it; htm drops it.
 * @param {TemplateStringsArray} strings
 * @param {unknown[]} values
 */
export function html(strings, ...values) {
  if (!unwrapped.has(strings)) {
    unwrapped.set(
      strings,
      strings.map((part) => part.replace(/\s*\n\s*/g, " ")),
    );
  }
  return build(unwrapped.get(strings), ...values);
}

/** @template T */
export class Shared {
  #value;
  /** @type {Set<(value: T) => void>} */
  #listeners = new Set();

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of [...this.#listeners]) listener(value);
  }

  /** @param {(value: T) => void} listener */
  watch(listener) {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }
}

/**
 * Its value. The component is drawn again when that changes.
 * @template T
 * @param {Shared<T>} shared
 */
export function useShared(shared) {
  const { value } = shared;
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    if (shared.value !== value) redraw({});
    return shared.watch(() => redraw({}));
  }, [shared]);
  return value;
}

/** @param {unknown[]} names */
export const classes = (...names) => names.filter(Boolean).join(" ");

/**
 * A field's `onInput`, which hands over what it holds.
 * @param {(value: string) => void} take
 */
export const withValue = (take) => (/** @type {Event} */ event) =>
  take(/** @type {HTMLInputElement} */ (event.currentTarget).value);

/**
 * A form's `onSubmit`.
 * @param {() => unknown} action
 */
export const submitting = (action) => (/** @type {Event} */ event) => {
  event.preventDefault();
  action();
};

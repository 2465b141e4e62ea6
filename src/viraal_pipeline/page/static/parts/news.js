// What the page says has happened, to everybody or to a screen reader alone, and how to undo it.
import { UNDO, useKeys } from "../core/keys.js";
import { place } from "../core/places.js";
import { html, Shared, useRef, useShared } from "../core/view.js";

/** @typedef {{text: string, undo?: () => void}} Item */

const shown = new Shared(/** @type {Item | null} */ (null));
const spoken = new Shared("");
/** What can be undone on this screen, oldest first. */
const done = new Shared(/** @type {Item[]} */ ([]));
let timer = 0;

/**
 * @param {string} text
 * @param {() => void} [undo] is on offer for as long as the screen stays
 */
export function tell(text, undo) {
  shown.value = { text, undo };
  if (undo) done.value = [...done.value, shown.value];
  clearTimeout(timer);
  timer = setTimeout(hush, 7000);
}

export function hush() {
  shown.value = null;
}

export function forgetUndoing() {
  hush();
  done.value = [];
}
place.watch(forgetUndoing);

/** Returns a function that undoes the last thing told, if there is one. */
export function useUndo() {
  const all = useShared(done);
  const last = all.at(-1);
  if (!last) return undefined;
  return () => {
    done.value = all.slice(0, -1);
    last.undo?.();
    tell(`Undone: ${last.text}`);
  };
}

/** @param {string} text */
export function speak(text) {
  spoken.value = text;
}

/** A dialog needs one of its own, since it silences the page behind it. */
export const Speech = () =>
  html`<div class="unseen" aria-live="polite" aria-atomic="true">${useShared(spoken)}</div>`;

export function News() {
  const root = useRef(null);
  const news = useShared(shown);
  const undo = useUndo();
  useKeys(root, { "Ctrl+z": undo }, window); // after the screen, which may have an edit to undo
  return html`
    <div ref=${root} class="news" role="status">
      ${
        news &&
        html`<p>
          <span>${news.text}</span>
          ${news.undo && html`<button type="button" onClick=${undo}>Undo <kbd>${UNDO}</kbd></button>`}
        </p>`
      }
    </div>
    <${Speech} />
  `;
}

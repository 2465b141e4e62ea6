// What the page says has happened: to everybody, or to a screen reader alone.
import { UNDO, useKeys } from "../core/keys.js";
import { place } from "../core/places.js";
import { html, Shared, useRef, useShared } from "../core/view.js";

const shown = new Shared(/** @type {{text: string, undo?: () => void} | null} */ (null));
const spoken = new Shared("");
let timer = 0;

/**
 * @param {string} text
 * @param {() => void} [undo]
 */
export function tell(text, undo) {
  shown.value = { text, undo };
  clearTimeout(timer);
  timer = setTimeout(hush, undo ? 20_000 : 5000);
}

export function hush() {
  shown.value = null;
}
place.watch(hush);

/** @param {string} text */
export function speak(text) {
  spoken.value = text;
}

export function News() {
  const root = useRef(null);
  const news = useShared(shown);
  const undo =
    news?.undo &&
    (() => {
      tell("Taken back.");
      news.undo?.();
    });
  useKeys(root, { "Ctrl+z": undo });
  return html`
    <div ref=${root} class="news" role="status">
      ${
        news &&
        html`<p>
          <span>${news.text}</span>
          ${undo && html`<button type="button" onClick=${undo}>Undo <kbd>${UNDO}</kbd></button>`}
        </p>`
      }
    </div>
    <div class="unseen" aria-live="polite" aria-atomic="true">${useShared(spoken)}</div>
  `;
}

// Small things that every screen uses.
/** @import { Children, Text } from "../types.js" */
/** @import { Failure } from "../core/api.js" */
import { namesOf, OUT_OF_SCOPE } from "../core/names.js";
import { findMoreLike } from "../core/places.js";
import { classes, html, useId, useLayoutEffect, useRef } from "../core/view.js";
import { Speech } from "./news.js";

const ICONS = {
  check: "m5 12.5 4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6 6 18",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm9 16-4-4",
  file: "M12 16V4m-5 5 5-5 5 5M4 15v3a2 2 0 0 0 2 2h12a2 2 0 0 0 2-2v-3",
  warning: "M12 4 2.5 20h19zm0 6v5m0 2.5v.1",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  keys: "M3 6h18v12H3zm4 4h.1m3.2 0h.1m3.2 0h.1m3.2 0h.1M8 14h8",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20a7.5 5 0 0 1 15 0",
  move: "M4 8h15m-4-4 4 4-4 4m5 4H5m4-4-4 4 4 4",
  wait: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16zm0 4v4l3 2",
};

/** @param {{name: keyof typeof ICONS}} props */
export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

/** @param {{icon: keyof typeof ICONS, label: string, onClick: () => void}} props */
export const IconButton = ({ icon, label, ...rest }) =>
  html`<button type="button" class="quiet square" aria-label=${label} title=${label} ...${rest}>
    <${Icon} name=${icon} />
  </button>`;

/** @param {{text: Text, tabindex?: number}} props */
export const MoreLike = ({ text, tabindex }) =>
  // Labels sought around a held-out text would flatter the score.
  text.held_out
    ? html`<span class="square" />`
    : html`<${IconButton}
        icon="search"
        label="More like this"
        tabindex=${tabindex}
        onClick=${() => findMoreLike(text)}
      />`;

/** @param {{intent: string | null, absent?: string}} props */
export function Intent({ intent, absent = "No intent" }) {
  if (intent === null) return html`<span class="intent absent">${absent}</span>`;
  if (intent === OUT_OF_SCOPE) return html`<span class="intent outside">Out of scope</span>`;
  return namesOf(intent).map((name) => html`<bdi class="intent" title=${name}>${name}</bdi>`);
}

/** @param {{title: string, children?: Children}} props */
export const Empty = ({ title, children }) =>
  html`<div class="empty">
    <h2>${title}</h2>
    ${children}
  </div>`;

/** @param {{children: Children}} props */
export const Waiting = ({ children }) =>
  html`<p class="waiting" role="status"><span class="spinner" />${children}</p>`;

/** @param {{failure: Pick<Failure, "message"> | null, retry?: () => void}} props */
export const Problem = ({ failure, retry }) =>
  failure &&
  html`<div class="problem" role="alert">
    <${Icon} name="warning" />
    <p>${failure.message}</p>
    ${retry && html`<button type="button" onClick=${retry}>Try again</button>`}
  </div>`;

/** @param {{complaint: string, children?: Children}} props A remark, or else why a key did nothing. */
export const Note = ({ complaint, children }) =>
  complaint
    ? html`<p key="complaint" class="note complaint" role="alert">${complaint}</p>`
    : html`<p class="note">${children}</p>`;

/** @param {{checked: boolean, onChange: (checked: boolean) => void, children: Children}} props */
export const Switch = ({ checked, onChange, children }) =>
  html`<label class="switch">
    <input type="checkbox" checked=${checked} onChange=${() => onChange(!checked)} />
    ${children}
  </label>`;

/**
 * @template T
 * @param {{label: string, value: T, options: [T, string][], onChange: (value: T) => void}} props
 */
export const Choice = ({ label, value, options, onChange }) =>
  html`<div class="choice" role="group" aria-label=${label}>
    ${options.map(
      ([each, name]) =>
        html`<button type="button" aria-pressed=${each === value} onClick=${() => onChange(each)}>
          ${name}
        </button>`,
    )}
  </div>`;

/** @param {{keys: [string, string][]}} props Keys, parted by commas, and what they do. */
export const Legend = ({ keys }) =>
  html`<ul class="legend" aria-label="Shortcuts">
    ${keys.map(
      ([names, does]) =>
        html`<li>${names.split(", ").map((name) => html`<kbd>${name}</kbd>`)} ${does}</li>`,
    )}
  </ul>`;

/** @param {{title: string, wide?: boolean, onClose: () => void, children: Children}} props */
export function Dialog({ title, wide, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close(); // which gives the focus back
  }, []);
  return html`<dialog
    ref=${dialog}
    class=${classes(wide && "wide")}
    aria-labelledby=${id}
    onCancel=${onClose}
  >
    <h2 id=${id}>${title}</h2>
    ${children}
    <${IconButton} icon="close" label="Close" data-corner onClick=${onClose} />
    <${Speech} />
  </dialog>`;
}

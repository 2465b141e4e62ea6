// A message with its slots. A slot's name is drawn by the style sheet, so the element's text is
// the message and nothing else.
/** @import { Range, Slot } from "../types.js" */
import { scheme } from "../core/project.js";
import { covered, sameRange } from "../core/spans.js";
import { classes, html } from "../core/view.js";

const N_COLOURS = 8;

/** @type {string[]} It only grows, so that a new slot type changes no colour. */
const coloured = [];

/** @param {string} label Returns the class that gives this slot type its colour. */
export function colour(label) {
  for (const name of [...scheme.value.slots.map((each) => each.name), label]) {
    if (!coloured.includes(name)) coloured.push(name);
  }
  return `colour-${coloured.indexOf(label) % N_COLOURS}`;
}

/** @type {(text: string, slots: Slot[]) => string} */
export const slotsInWords = (text, slots) =>
  slots.map((slot) => `${slot.label}: ${covered(text, slot)}`).join("; ") || "no slots";

/**
 * @param {object} props
 * @param {string} props.text
 * @param {Slot[] | null} [props.slots]
 * @param {Range | null} [props.selection]
 * @param {(slot: Slot) => void} [props.onRemove]
 */
export function Marked({ text, slots, selection, onRemove }) {
  const points = [...text];
  /** @type {(from: number, to: number) => string} */
  const cut = (from, to) => points.slice(from, to).join("");
  const chosen = selection && slots?.find((slot) => sameRange(slot, selection));

  /** @type {(from: number, to: number) => unknown} */
  const stretch = (from, to) => {
    const start = Math.max(from, selection?.start ?? to);
    const end = Math.min(to, selection?.end ?? from);
    if (chosen || start >= end) return cut(from, to);
    return [cut(from, start), html`<span class="selected">${cut(start, end)}</span>`, cut(end, to)];
  };

  let at = 0;
  const pieces = (slots ?? []).flatMap((slot) => {
    const before = stretch(at, slot.start);
    at = slot.end;
    const remove =
      onRemove &&
      html`<button
        type="button"
        tabindex="-1"
        aria-label=${`Remove ${slot.label}`}
        onClick=${() => onRemove(slot)}
      />`;
    const tag = html`<span class="tag" data-label=${slot.label} data-start=${slot.start}
      >${remove}</span
    >`;
    const look = classes(colour(slot.label), slot === chosen && "chosen");
    return [before, html`<mark class=${look}>${stretch(slot.start, slot.end)}${tag}</mark>`];
  });
  return html`<span class="text" dir="auto" translate=${false}
    >${pieces}${stretch(at, points.length)}</span
  >`;
}

// Selecting and marking parts of a text. Offsets count code points, as the server's do, and not
// the UTF-16 units of JavaScript's strings.
/** @import { Bounds, Range, Slot } from "../types.js" */

/** @typedef {Range & {growsBack?: boolean}} Selection */

/** @type {(text: string, range: Range) => string} */
export const covered = (text, { start, end }) => [...text].slice(start, end).join("");

/** @type {(one: Range, other: Range) => boolean} */
export const overlap = (one, other) => one.start < other.end && other.start < one.end;

/** @type {(one: Range, other: Range) => boolean} */
export const sameRange = (one, other) => one.start === other.start && one.end === other.end;

/** @type {(one: Range, other: Range) => number} */
const byStart = (one, other) => one.start - other.start;

/**
 * What a selection is made of: the server's words, or else characters as a reader sees them, so
 * that no emoji is cut and no letter loses its accent.
 * @param {string} text
 * @param {Bounds[] | null} words
 * @returns {Range[]}
 */
export function unitsOf(text, words) {
  if (words) return words.map(([start, end]) => ({ start, end }));
  let end = 0;
  return [...new Intl.Segmenter().segment(text)].flatMap(({ segment }) => {
    const start = end;
    end += [...segment].length;
    return segment.trim() ? [{ start, end }] : [];
  });
}

/**
 * The stop after or before a place, going round at the ends.
 * @param {Range[]} stops
 * @param {Range | null} from
 * @param {number} direction
 */
export function nextStop(stops, from, direction) {
  const stop =
    direction > 0
      ? (stops.find(({ start }) => from && start >= from.end) ?? stops.at(0))
      : (stops.findLast(({ end }) => from && end <= from.start) ?? stops.at(-1));
  return stop ? { start: stop.start, end: stop.end } : null;
}

/**
 * Where the arrow keys stop: at each slot, and at each unit outside the slots.
 * @param {Range[]} units
 * @param {Slot[]} slots
 */
export const stopsOf = (units, slots) =>
  [...slots, ...units.filter((unit) => !slots.some((slot) => overlap(slot, unit)))].sort(byStart);

/**
 * With one edge moved by a unit. It never becomes empty.
 * @param {Range[]} units
 * @param {Range} range
 * @param {"start" | "end"} edge
 * @param {number} direction
 * @returns {Selection}
 */
export function withEdgeMoved(units, { start, end }, edge, direction) {
  const range = { start, end, growsBack: edge === "start" };
  const unit =
    direction > 0
      ? units.find((each) => each[edge] > range[edge])
      : units.findLast((each) => each[edge] < range[edge]);
  const moved = unit ? { ...range, [edge]: unit[edge] } : range;
  return moved.start < moved.end ? moved : range;
}

/**
 * As Shift and an arrow do in any text box.
 * @param {Range[]} units
 * @param {Selection} selection
 * @param {number} direction
 */
export function extended(units, selection, direction) {
  const isOneUnit = units.filter((unit) => overlap(unit, selection)).length <= 1;
  const atStart = isOneUnit ? direction < 0 : selection.growsBack;
  return withEdgeMoved(units, selection, atStart ? "start" : "end", direction);
}

/**
 * With one more slot. Slots never overlap, so the others keep only what lies outside it.
 * @param {string} text
 * @param {Slot[]} slots
 * @param {Slot} slot
 */
export function withSlot(text, slots, { start, end, label }) {
  const points = [...text];
  const rests = slots.flatMap((other) => [
    { ...other, end: Math.min(other.end, start) },
    { ...other, start: Math.max(other.start, end) },
  ]);
  for (const rest of rests) {
    while (rest.start < rest.end && !points[rest.start].trim()) rest.start++;
    while (rest.start < rest.end && !points[rest.end - 1].trim()) rest.end--;
  }
  return [...rests.filter((rest) => rest.start < rest.end), { start, end, label }].sort(byStart);
}

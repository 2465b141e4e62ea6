// Selecting with a mouse or a finger. It goes by where each unit is drawn, and not by the
// browser's caret, whose place is ambiguous where a text changes direction.
/** @import { Range } from "../types.js" */

const CLICK_PIXELS = 4;

/**
 * Returns a function that finds the unit nearest to a pointer.
 * @param {Element} element
 * @param {Range[]} units
 */
function finder(element, units) {
  /** @type {[Node, number, number][]} Each code point's node, and its UTF-16 bounds there. */
  const places = [];
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode());) {
    let at = 0;
    for (const point of node.nodeValue ?? "") places.push([node, at, (at += point.length)]);
  }
  const origin = element.getBoundingClientRect();
  const boxes = units.flatMap((unit) => {
    const range = document.createRange();
    range.setStart(places[unit.start][0], places[unit.start][1]);
    range.setEnd(places[unit.end - 1][0], places[unit.end - 1][2]);
    return [...range.getClientRects()].filter(({ width }) => width).map((box) => ({ unit, box }));
  });

  return (/** @type {PointerEvent} */ { clientX, clientY }) => {
    const now = element.getBoundingClientRect(); // it may have scrolled
    const [x, y] = [clientX - now.x + origin.x, clientY - now.y + origin.y];
    let nearest = { unit: units[0], distance: Infinity };
    for (const { unit, box } of boxes) {
      const across = Math.max(box.left - x, x - box.right, 0);
      const down = Math.max(box.top - y, y - box.bottom, 0);
      const distance = across + 1000 * down; // the line first
      if (distance < nearest.distance) nearest = { unit, distance };
    }
    return nearest;
  };
}

/**
 * Follows a press on the element that holds a `Marked` text, until it ends.
 * @param {PointerEvent} press
 * @param {Range[]} units
 * @param {object} listeners
 * @param {(range: Range | null) => void} listeners.onMove
 * @param {(range: Range) => void} listeners.onDrag
 * @param {(range: Range | null) => void} listeners.onClick null beside the text
 */
export function follow(press, units, { onMove, onDrag, onClick }) {
  const area = /** @type {HTMLElement} */ (press.currentTarget);
  const target = /** @type {Element} */ (press.target);
  const text = area.querySelector(".text");
  const isOnScrollBar = target === area && press.offsetX > area.clientWidth;
  if (press.button || !text || !units.length || isOnScrollBar || target.closest("button")) return;
  const tagged = Number(target.getAttribute("data-start") ?? NaN);
  if (tagged >= 0) return onClick({ start: tagged, end: tagged + 1 });

  const find = finder(text, units);
  const first = find(press);
  const done = new AbortController();
  /** @type {Range | null} */
  let dragged = null;
  /** @type {(type: "pointermove" | "pointerup" | "pointercancel", listener: (event: PointerEvent) => void) => void} */
  const on = (type, listener) => area.addEventListener(type, listener, { signal: done.signal });

  area.setPointerCapture(press.pointerId);
  on("pointermove", (move) => {
    const way = Math.hypot(move.clientX - press.clientX, move.clientY - press.clientY);
    if (!dragged && way <= CLICK_PIXELS) return;
    const ends = [first.unit, find(move).unit].sort((a, b) => a.start - b.start);
    onMove((dragged = { start: ends[0].start, end: ends[1].end }));
  });
  on("pointerup", () => {
    done.abort();
    onMove(null);
    if (dragged) onDrag(dragged);
    else onClick(first.distance < 12 || target.closest("mark") ? first.unit : null);
  });
  on("pointercancel", () => {
    done.abort();
    onMove(null);
  });
}

// A label while it is being edited: its steps, for undo, and the selection.
/** @import { Range, Slot, Text } from "../types.js" */
/** @import { Selection } from "../core/spans.js" */
import {
  covered,
  extended,
  nextStop,
  overlap,
  sameRange,
  stopsOf,
  unitsOf,
  withEdgeMoved,
  withSlot,
} from "../core/spans.js";
import { keep, recall } from "../core/storage.js";
import { useMemo, useRef, useState } from "../core/view.js";
import { speak } from "./news.js";

/** @typedef {{intent: string | null, slots: Slot[]}} Draft */

/**
 * @param {Text} text
 * @param {boolean} snaps
 */
export function useDraft(text, snaps) {
  const place = `draft.${text.id}`; // so that a reload loses no edit
  const [steps, setSteps] = useState(() => {
    const edited = recall(place, "sessionStorage");
    /** @type {Draft} */
    const start = { intent: text.intent, slots: text.slots ?? [] };
    return edited?.length === text.text.length
      ? [start, /** @type {Draft} */ (edited.draft)]
      : [start];
  });
  const [selection, setSelection] = useState(/** @type {Selection | null} */ (null));
  const lastSelected = useRef(/** @type {Range | null} */ (null));
  const units = useMemo(() => unitsOf(text.text, snaps ? text.words : null), [snaps]);
  const draft = steps[steps.length - 1];
  const slot = (selection && draft.slots.find((each) => sameRange(each, selection))) ?? null;
  const others = draft.slots.filter((each) => each !== slot);

  /** @param {Draft[]} now */
  function setHistory(now) {
    const edited = now.length > 1 ? { draft: now.at(-1), length: text.text.length } : null;
    keep(place, edited, "sessionStorage");
    setSteps(now);
  }

  /** @param {Partial<Draft>} change */
  const edit = (change) => setHistory([...steps, { ...draft, ...change }]);

  /** @param {Selection | null} range */
  function select(range) {
    setSelection(range);
    if (!range) return;
    lastSelected.current = range;
    const label = draft.slots.find((each) => sameRange(each, range))?.label;
    speak(covered(text.text, range) + (label ? `, slot ${label}` : ""));
  }

  /** @type {(slots: Slot[], range: Range, label: string) => void} */
  function mark(slots, range, label) {
    edit({ slots: withSlot(text.text, slots, { ...range, label }) });
    speak(`${label}: ${covered(text.text, range)}`);
  }

  /** @param {Selection} range */
  function resize(range) {
    select(range);
    if (slot && !sameRange(slot, range)) mark(others, range, slot.label);
  }

  /** @param {number} direction */
  function step(direction) {
    select(nextStop(stopsOf(units, draft.slots), lastSelected.current, direction));
  }

  return {
    ...draft,
    selection,
    slot,
    units,
    isEdited: steps.length > 1,
    edit,
    select,
    step,
    forget: () => keep(place, null, "sessionStorage"),
    undo() {
      setHistory(steps.slice(0, -1));
      select(null);
      speak("Edit undone");
    },
    stepToSlot(/** @type {number} */ direction) {
      select(nextStop(draft.slots, selection, direction));
    },
    extend(/** @type {number} */ direction) {
      if (selection) resize(extended(units, selection, direction));
      else step(direction);
    },
    moveStart(/** @type {number} */ direction) {
      if (selection)
        resize({ ...withEdgeMoved(units, selection, "start", direction), growsBack: false });
    },
    name(/** @type {string} */ label) {
      if (selection) mark(others, selection, label);
      select(null);
    },
    remove(/** @type {Slot | null} */ gone) {
      select(null);
      if (!gone) return;
      edit({ slots: draft.slots.filter((each) => each !== gone) });
      speak(`Removed ${gone.label}`);
    },
    click(/** @type {Range | null} */ unit, /** @type {boolean} */ grows) {
      if (unit && selection && grows) {
        const { start, end } = selection;
        return resize({ start: Math.min(start, unit.start), end: Math.max(end, unit.end) });
      }
      select(unit && (draft.slots.find((each) => overlap(each, unit)) ?? unit));
    },
    /** A drag over slots of one type mends their bounds, with no need to name it again. */
    drag(/** @type {Range} */ range) {
      const under = draft.slots.filter((each) => overlap(each, range));
      const isOneType = new Set(under.map(({ label }) => label)).size === 1;
      if (!isOneType || sameRange(under[0], range)) return select(range);
      const rest = draft.slots.filter((each) => !under.includes(each));
      mark(rest, range, under[0].label);
      setSelection(range); // so that a number names it, as after any drag
    },
  };
}

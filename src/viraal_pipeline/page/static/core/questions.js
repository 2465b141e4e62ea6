// The questions that wait for this person, and the answers just given.
/** @import { Label, Recent, Text } from "../types.js" */
import { address } from "./api.js";
import { isAnsweredSince, refused, send, takeBack, waiting } from "./outbox.js";
import { annotator, outage, useStatus } from "./project.js";
import { useReply } from "./requests.js";
import { useEffect, useRef, useShared, useState } from "./view.js";

/** @typedef {Recent & {question?: Text}} Given */

const N_AHEAD = 3; // so that the next is there at once
const N_RECENT = 20;
const AT_WORK_MS = 60_000;
const STALE_MS = 300_000; // by then, they may soon be somebody else's

/** @param {() => void} onTaken called when another tab answers the question that is shown */
export function useQuestions(onTaken) {
  const { n_learnt } = useStatus();
  const parcels = useShared(waiting);
  const lost = useShared(refused).flatMap(({ keys }) => keys);
  const isOut = useShared(outage) !== null;
  const who = annotator.value;

  // Asking keeps the questions from others, so an idle page does not ask for fresher guesses.
  const work = useRef({ at: performance.now(), n_learnt, parcels });
  if (parcels !== work.current.parcels) work.current.at = performance.now();
  if (performance.now() - work.current.at < AT_WORK_MS) work.current.n_learnt = n_learnt;
  work.current.parcels = parcels;
  const next = useReply(
    address("next", { annotator: who, n: N_AHEAD }),
    `${work.current.n_learnt} ${work.current.at}`,
  );

  // Neither the text nor its guess changes while it is shown.
  const shown = useRef(
    /** @type {{text: Text, since: number, isUndone?: boolean} | null} */ (null),
  );
  if (shown.current && isAnsweredSince(shown.current.text.id, shown.current.since)) {
    shown.current = null;
    queueMicrotask(onTaken);
  }
  /** @type {Text[]} */
  const ahead = next.reply?.questions ?? [];
  if (!shown.current && (isOut || performance.now() - next.askedAt < STALE_MS)) {
    const text = ahead.find(({ id }) => !isAnsweredSince(id, next.askedAt));
    shown.current = text ? { text, since: performance.now() } : null;
  }
  const reason = next.reply?.reason ?? null;
  useEffect(() => {
    const timer = shown.current || !(reason || next.failure) ? 0 : setTimeout(next.retry, 5000);
    return () => clearTimeout(timer);
  }, [next.reply, next.failure, shown.current]);

  const stored = useReply(address("recent", { annotator: who, n: 2 * N_RECENT }));
  const [given, setGiven] = useState(/** @type {Given[]} */ ([]));
  const [undone, setUndone] = useState(/** @type {string[]} */ ([]));
  /** @type {Given[]} */
  const all = [...given, ...(stored.reply?.answers ?? [])];
  const counting = all.filter(({ key }) => !undone.includes(key) && !lost.includes(key));
  const recent = counting
    .filter(
      ({ id, via }, i) => via === "label" && counting.findIndex((each) => each.id === id) === i,
    )
    .slice(0, N_RECENT);

  return {
    shown: shown.current,
    recent,
    reason,
    failure: next.failure,
    retry: next.retry,
    /**
     * @param {Text} text the question, or an earlier answer
     * @param {Label | null} label null skips
     */
    answer(text, label) {
      const [{ key }] = send("label", [{ id: text.id, ...(label ?? { skip: true }) }]);
      const question = text === shown.current?.text ? text : undefined;
      if (question) shown.current = null;

      const now = { intent: null, slots: null, ...label, labelled: !!label, skip: !label };
      setGiven([{ ...text, ...now, key, via: "label", question }, ...given.slice(0, 5 * N_RECENT)]);
    },
    /** Takes the last answer back, and asks again unless an earlier one then counts. */
    undo() {
      const [last] = recent;
      takeBack("label", [last]);
      setUndone([...undone, last.key]);
      if (counting.some(({ id, key }) => id === last.id && key !== last.key)) return;
      const text = last.question ?? { ...last, labelled: false };
      const label = last.skip ? {} : { intent: last.intent, slots: last.slots };
      shown.current = { text: { ...text, ...label }, since: performance.now(), isUndone: true };
    },
  };
}

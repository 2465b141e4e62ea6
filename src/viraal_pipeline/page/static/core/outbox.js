// Answers wait here, in the browser's storage, until the server says that they are on disk.
// Each has a key, so it counts once however often, and from however many tabs, it is sent.
/** @import { Answer, Via } from "../types.js" */
/** @import { Failure } from "./api.js" */
import { asFailure, post } from "./api.js";
import { namesOf } from "./names.js";
import { annotator, learnNames, outage, refresh, status } from "./project.js";
import { keep, recallAll, watchOtherTabs } from "./storage.js";
import { Shared } from "./view.js";

/** @typedef {{name: string, order: number, annotator: string, via: Via, answers: Answer[]}} Parcel */

/** Oldest first. */
export const waiting = new Shared(/** @type {Parcel[]} */ ([]));
/** Why they wait, if it is not just for the reply. */
export const holdUp = new Shared(/** @type {Failure | null} */ (null));
/** What the server will never take, and why. */
export const refused = new Shared(/** @type {{keys: string[], reason: string}[]} */ ([]));
/** False once the browser has refused to keep an answer. */
export const survivesReload = new Shared(true);

/** @type {Map<string, number>} When an answer to each text last came or left. */
const touched = new Map();
let folder = "";
let isSending = false;

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * @param {Parcel} parcel
 * @param {boolean} isGone
 */
function note(parcel, isGone) {
  for (const { id, undo } of parcel.answers) {
    if (undo) touched.delete(id);
    else touched.set(id, performance.now());
  }
  const others = waiting.value.filter(({ name }) => name !== parcel.name);
  waiting.value = isGone ? others : [...others, parcel].sort((a, b) => a.order - b.order);
  if (!waiting.value.length) holdUp.value = null;
}

/**
 * Returns the answers with their keys.
 * @param {Via} via
 * @param {(Omit<Answer, "key"> & {key?: string})[]} given
 */
export function send(via, given) {
  const answers = given.map((answer) => ({ key: newKey(), ...answer }));
  const order = Math.max(Date.now(), (waiting.value.at(-1)?.order ?? 0) + 1);
  const parcel = { name: folder + newKey(), order, annotator: annotator.value, via, answers };
  if (!keep(parcel.name, parcel)) survivesReload.value = false;
  note(parcel, false);
  learnNames(
    answers.flatMap(({ intent }) => namesOf(intent ?? null)),
    answers.flatMap(({ slots }) => (slots ?? []).map(({ label }) => label)),
  );
  // After trouble, the next status must first show that it is still the same workspace.
  if (!outage.value && !holdUp.value) void flush();
  return answers;
}

/**
 * @param {Via} via
 * @param {{id: string, key: string}[]} answers
 */
export function takeBack(via, answers) {
  send(
    via,
    answers.map(({ id, key }) => ({ id, key, undo: true })),
  );
}

export const waitingAnswers = () => waiting.value.flatMap(({ answers }) => answers);

/**
 * Whether the text has an answer that a reply asked for at that time may not know of.
 * @param {string} id
 * @param {number} time
 */
export function isAnsweredSince(id, time) {
  const last = waitingAnswers().findLast((answer) => answer.id === id);
  return last ? !last.undo : (touched.get(id) ?? -1) >= time;
}

/** @param {Parcel} parcel */
async function deliver({ annotator: name, via, answers }) {
  /** @type {(lost: Answer[], reason: string) => void} */
  const refuse = (lost, reason) => {
    refused.value = [...refused.value, { keys: lost.map(({ key }) => key), reason }];
  };
  try {
    const body = { annotator: name, via, answers };
    const { unknown } = await post("answers", body, AbortSignal.timeout(30_000));
    const erased = answers.filter(({ id }) => unknown.includes(id));
    if (erased.length) refuse(erased, "The text has been erased from this workspace.");
  } catch (error) {
    const failure = asFailure(error);
    if (!failure.isRefusal) throw failure;
    refuse(answers, failure.message);
  }
}

async function flush() {
  if (isSending || !waiting.value.length) return;
  isSending = true;
  try {
    for (let parcel; (parcel = waiting.value[0]);) {
      await deliver(parcel);
      keep(parcel.name, null);
      note(parcel, true);
    }
    void refresh();
  } catch (error) {
    if (waiting.value.length) holdUp.value = asFailure(error);
  } finally {
    isSending = false;
  }
}

// Each status shows that the server is there, and still serves the workspace of these answers.
status.watch((now) => {
  if (now && !folder) {
    folder = `outbox.${now.workspace}.`;
    for (const parcel of recallAll(folder)) note(parcel, false);
    watchOtherTabs(folder, note);
  }
  void flush();
});

addEventListener("beforeunload", (event) => {
  if (waiting.value.length && !survivesReload.value) event.preventDefault();
});

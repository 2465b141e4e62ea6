// Label: one message at a time, with the guess filled in.
/** @import { Label as Answer, Recent, Text } from "../types.js" */
import { UNDO, useKeys } from "../core/keys.js";
import { holdUp, waiting, waitingAnswers } from "../core/outbox.js";
import { outage, useStatus } from "../core/project.js";
import { useQuestions } from "../core/questions.js";
import { html, useLayoutEffect, useRef, useShared, useState } from "../core/view.js";
import { number } from "../core/wording.js";
import { Empty, Icon, Intent, Problem, Waiting } from "../parts/basics.js";
import { Editor } from "../parts/editor.js";
import { Marked } from "../parts/message.js";
import { speak, tell } from "../parts/news.js";

/** @param {{text: Text, isUndone?: boolean}} shown */
function noteOn({ text, isUndone }) {
  if (isUndone) return "Taken back: answer it again";
  if (text.second_opinion) return "No guess here: this one measures how well people agree";
  if (text.held_out) return "No guess here: this one measures the model";
  if (text.intent === null && !text.slots?.length)
    return "No guess yet: the model learns from your answers";
  const isUnsure = (text.ranking?.[0]?.confidence ?? 1) < 0.6;
  return isUnsure ? "An unsure guess: it asks what it can learn most from" : "The model's guess";
}

/** @param {{recent: Recent[], open?: Recent, onOpen: (answer: Recent) => void}} props */
function LastAnswers({ recent, open, onOpen }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const { n_mine } = useStatus();
  useShared(waiting);
  const unsaved = waitingAnswers().map(({ key }) => key);
  useLayoutEffect(() => {
    root.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, []);

  /** @param {Recent} answer */
  const row = (answer) => {
    const isSaved = !unsaved.includes(answer.key);
    return html`<li key=${answer.id}>
      <button
        type="button"
        class="row"
        aria-current=${answer === open}
        onClick=${() => onOpen(answer)}
      >
        <span
          class=${isSaved ? "good" : "hint"}
          role="img"
          aria-label=${isSaved ? "Saved" : "Not saved yet"}
        >
          <${Icon} name=${isSaved ? "check" : "wait"} />
        </span>
        <${Marked} text=${answer.text} slots=${answer.slots} />
        <${Intent} intent=${answer.intent} absent=${answer.skip ? "Skipped" : undefined} />
      </button>
    </li>`;
  };

  return html`<section ref=${root} class="recent list card" aria-label="Your last answers">
    <h2>
      Your last answers
      ${recent.length > 0 && html`<small>Click one, or press <kbd>PgUp</kbd>, to change it</small>`}
      <small class="last">${number(n_mine)} by you</small>
    </h2>
    ${
      recent.length
        ? html`<ul class="rows scrolls">
            ${recent.map(row)}
          </ul>`
        : html`<p class="hint">They will stay in view here, and you can change them.</p>`
    }
  </section>`;
}

export function Label() {
  const root = useRef(null);
  const questions = useQuestions(() => tell("That message was answered in another tab."));
  const { shown, recent, reason } = questions;
  const [changedId, setChangedId] = useState("");
  const [lost, held] = [useShared(outage), useShared(holdUp)];
  const at = recent.findIndex(({ id }) => id === changedId);
  const changed = at < 0 ? undefined : recent[at];
  const text = changed ?? shown?.text;

  /** @param {Answer | null} label */
  function answer(label) {
    if (text) questions.answer(text, label);
    setChangedId("");
    speak(label ? `Answered ${label.intent ?? ""}` : "Skipped");
  }

  const undo =
    recent.length && !changed
      ? () => {
          questions.undo();
          tell("Your last answer was taken back.");
        }
      : undefined;

  useKeys(root, {
    PageUp: () => setChangedId(recent[at + 1]?.id ?? changedId),
    PageDown: () => setChangedId(recent[at - 1]?.id ?? ""),
    "Ctrl+z": !text && undo,
  });

  const last = html`<${LastAnswers}
    recent=${recent}
    open=${changed}
    onOpen=${(/** @type {Recent} */ { id }) => setChangedId(id)}
  />`;

  function pause() {
    if (lost || held) {
      return html`<${Empty} title="Paused">
        <p>The next message comes as soon as the server can save again.</p>
      <//>`;
    }
    if (questions.failure)
      return html`<${Problem} failure=${questions.failure} retry=${questions.retry} />`;
    if (!reason) return html`<${Waiting}>Choosing the next message…<//>`;
    const isTaken = reason === "all_taken";
    return html`<${Empty}
      title=${isTaken ? "The rest is with other people" : "Nothing left to label"}
    >
      <p>${isTaken ? "What they leave open will come to you." : "Every message has an answer."}</p>
      <div class="actions">
        <a class="button primary" href="#progress">See the progress</a>
        <a class="button" href="#start">Add messages</a>
        ${undo && html`<button type="button" onClick=${undo}>Undo <kbd>${UNDO}</kbd></button>`}
      </div>
    <//>`;
  }

  return html`<div ref=${root} class="fills">
    ${
      text
        ? html`<${Editor}
            key=${changed ? changed.key : shown?.since}
            text=${text}
            note=${changed ? "You are changing an earlier answer" : shown && noteOn(shown)}
            onSave=${answer}
            onSkip=${() => answer(null)}
            onUndo=${undo}
            onCancel=${changed && (() => setChangedId(""))}
          >
            ${last}
          <//>`
        : html`<div class="editor">
            <div class="column">
              <div class="question card">${pause()}</div>
              ${last}
            </div>
          </div>`
    }
  </div>`;
}

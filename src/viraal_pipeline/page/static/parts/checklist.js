// Texts that are given one intent together. Only those that have been on the screen count.
/** @import { Answer, Children, Text, Via } from "../types.js" */
import { focusNext, useGlance, useKeys } from "../core/keys.js";
import { inWords, OUT_OF_SCOPE } from "../core/names.js";
import { send, takeBack } from "../core/outbox.js";
import { findMoreLike } from "../core/places.js";
import { useSeen } from "../core/seen.js";
import { classes, html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { counted } from "../core/wording.js";
import { Intent, Legend, MoreLike, Note } from "./basics.js";
import { IntentPicker } from "./intent-picker.js";
import { Marked } from "./message.js";
import { speak, tell } from "./news.js";

/**
 * @typedef {object} Labelled
 * @property {string} intent
 * @property {Text[]} taken
 * @property {Text[]} unticked of those that started ticked
 * @property {Text[]} passedOver those not ticked that stand above a taken one
 */

/**
 * @param {object} props
 * @param {string} props.title
 * @param {string} props.about
 * @param {{title?: string, texts: Text[], startsTicked?: boolean}[]} props.sections
 * @param {Via} props.via
 * @param {string | null} [props.guess] the intent that it starts with
 * @param {string} [props.suggested] a new name to offer
 * @param {[string, string][]} [props.keys] the screen's own shortcuts
 * @param {(labelled: Labelled) => void} props.onLabelled
 * @param {() => void} [props.onUndone]
 * @param {() => void} [props.onMore] in place of more like the message that has the focus
 * @param {Children} [props.children] more buttons
 */
export function Checklist({
  title,
  about,
  sections,
  via,
  guess = null,
  suggested,
  keys = [],
  children,
  ...on
}) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const texts = sections.flatMap((section) => section.texts);
  const seen = useSeen(list, null);
  const wasSeen = useGlance();
  const proposed = sections.flatMap((section) => (section.startsTicked ? section.texts : []));
  const [ticked, setTicked] = useState(new Set(proposed.map(({ id }) => id)));
  const [given, setGiven] = useState(/** @type {Map<string, Answer>} */ (new Map()));
  const [intent, setIntent] = useState(guess);
  const [complaint, setComplaint] = useState("");
  const lastTicked = useRef(-1);

  const open = texts.filter(({ id, labelled }) => !labelled && !given.has(id));
  const inView = open.filter(({ id }) => seen.has(id));
  const taken = inView.filter(({ id }) => ticked.has(id));
  const nUnseen = open.filter(({ id }) => ticked.has(id) && !seen.has(id)).length;
  const isAll = taken.length > 0 && taken.length === inView.length;

  const focus = () => list.current?.focus({ preventScroll: true });
  useLayoutEffect(focus, []);
  useLayoutEffect(() => setComplaint(""), [intent, ticked]);

  /** @type {(some: Text[], isOn: boolean) => void} */
  function tick(some, isOn) {
    const now = new Set(ticked);
    for (const { id } of some) now[isOn ? "add" : "delete"](id);
    setTicked(now);
  }
  const tickAll = () => tick(isAll ? open : inView, !isAll);

  /** @type {(text: Text, event: MouseEvent) => void} */
  function click(text, { shiftKey }) {
    const at = texts.indexOf(text);
    const from = shiftKey && lastTicked.current >= 0 ? lastTicked.current : at;
    lastTicked.current = at;
    tick(texts.slice(Math.min(from, at), Math.max(from, at) + 1), !ticked.has(text.id));
  }

  const move = (/** @type {number} */ direction) => focusNext(list.current, "input", direction);

  function findMore() {
    const id = document.activeElement?.closest("[data-id]")?.getAttribute("data-id");
    const text = texts.find((each) => each.id === id) ?? texts[0];
    if (text && !text.held_out) findMoreLike(text);
  }

  /** @param {string | null} name */
  function label(name) {
    if (!wasSeen()) return;
    focus();
    if (!taken.length) return setComplaint("Tick the messages to label first.");
    if (!name) return setComplaint("Pick an intent first, or type a new name.");
    const answers = send(
      via,
      taken.map(({ id }) => ({ id, intent: name, slots: null })),
    );
    setGiven(new Map([...given, ...answers.map((each) => /** @type {const} */ ([each.id, each]))]));
    tell(`Labelled ${counted(taken.length, "message")} as ${inWords(name)}.`, () => {
      takeBack(via, answers);
      setGiven(given);
      on.onUndone?.();
    });
    const above = inView.slice(0, inView.indexOf(taken[taken.length - 1]));
    const unticked = proposed.filter(({ id }) => !ticked.has(id));
    const passedOver = above.filter(({ id }) => !ticked.has(id));
    on.onLabelled({ intent: name, taken, unticked, passedOver });
  }

  useKeys(list, {
    Enter: () => label(intent),
    0: () => label(OUT_OF_SCOPE),
    "Ctrl+a": tickAll,
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    "Shift+ArrowDown": () => move(1)?.click(),
    "Shift+ArrowUp": () => move(-1)?.click(),
    "=": on.onMore ?? findMore,
  });

  /** @param {Text} text */
  function row(text) {
    const isOpen = open.includes(text);
    const isTicked = isOpen && ticked.has(text.id);
    return html`<li
      key=${text.id}
      data-id=${text.id}
      class=${classes(isOpen && proposed.includes(text) && !isTicked && "left-out")}
    >
      ${
        isOpen
          ? html`<label class="row">
              <input
                type="checkbox"
                checked=${isTicked}
                onClick=${(/** @type {MouseEvent} */ event) => click(text, event)}
              />
              <${Marked} text=${text.text} />
            </label>`
          : html`<div class="row done">
              <${Marked} text=${text.text} />
              <${Intent} intent=${given.get(text.id)?.intent ?? text.intent} />
            </div>`
      }
      <${MoreLike} text=${text} tabindex=${-1} />
    </li>`;
  }

  return html`<div class="editor">
    <section class="checklist list card" aria-label="Messages">
      <div class="top">
        <div>
          <h2><bdi>${title}</bdi></h2>
          <p class="hint">${about}</p>
        </div>
        <button type="button" class="quiet last" onClick=${() => (tickAll(), focus())}>
          ${isAll ? "Untick all" : "Tick all in view"}
        </button>
      </div>
      <div
        ref=${list}
        class="scrolls"
        tabindex="-1"
        role="group"
        aria-label=${`${title}. ${about}`}
      >
        ${!texts.length && html`<p class="empty">All of these have a label.</p>`}
        ${sections.map(
          ({ title: part, texts: some }) =>
            some.length > 0 &&
            html`${part && html`<h3>${part}</h3>`}
              <ul class="rows">
                ${some.map(row)}
              </ul>`,
        )}
      </div>
      <div class="actions">
        <button type="button" class="primary" onClick=${() => label(intent)}>
          <span class="clipped">
            Label ${taken.length}
            ${intent ? html`as <bdi>${inWords(intent)}</bdi>` : "ticked"}</span
          >
          <kbd>Enter</kbd>
        </button>
        <button type="button" onClick=${() => label(OUT_OF_SCOPE)}>
          Out of scope <kbd>0</kbd>
        </button>
        ${children}
        <${Note} complaint=${complaint}>${nUnseen > 0 && `Scroll to see ${nUnseen} more.`}<//>
      </div>
    </section>
    <${IntentPicker}
      intent=${intent}
      likely=${[guess, ...texts.slice(0, 12).map((text) => text.intent)]}
      suggested=${suggested}
      onChange=${(/** @type {string | null} */ name) => (setIntent(name), speak(`Intent: ${name ?? "none"}`))}
      onLeave=${focus}
    >
      <${Legend} keys=${[["↑, ↓", "message"], ["Space", "tick or untick"], ...keys]} />
    <//>
  </div>`;
}

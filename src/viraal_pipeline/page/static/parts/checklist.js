// Texts that are given one intent together. Only those that have been on the screen count.
/** @import { Answer, Children, Text, Via } from "../types.js" */
import { useGlance, useKeys } from "../core/keys.js";
import { OUT_OF_SCOPE } from "../core/names.js";
import { send, takeBack } from "../core/outbox.js";
import { useSeen } from "../core/seen.js";
import { classes, html, useLayoutEffect, useRef, useState } from "../core/view.js";
import { counted } from "../core/wording.js";
import { Intent, Legend, MoreLike } from "./basics.js";
import { IntentPicker } from "./intent-picker.js";
import { Marked } from "./message.js";
import { speak, tell } from "./news.js";

/**
 * @param {object} props
 * @param {Children} props.heading
 * @param {{title?: string, texts: Text[]}[]} props.sections
 * @param {Via} props.via
 * @param {boolean} [props.startsTicked]
 * @param {string | null} [props.guess] the intent that it starts with
 * @param {string} [props.suggested] a new name to offer
 * @param {[string, string][]} [props.keys] the screen's own shortcuts
 * @param {(taken: Text[], passedOver: Text[], intent: string) => void} props.onLabelled
 * @param {() => void} [props.onUndone]
 */
export function Checklist({
  heading,
  sections,
  via,
  startsTicked,
  guess = null,
  suggested,
  keys = [],
  ...on
}) {
  const list = useRef(/** @type {HTMLElement | null} */ (null));
  const texts = sections.flatMap((section) => section.texts);
  const seen = useSeen(list, null);
  const wasSeen = useGlance();
  const [ticked, setTicked] = useState(new Set(startsTicked ? texts.map(({ id }) => id) : []));
  const [given, setGiven] = useState(/** @type {Map<string, Answer>} */ (new Map()));
  const [intent, setIntent] = useState(guess);
  const lastTicked = useRef(-1);

  const open = texts.filter(({ id, labelled }) => !labelled && !given.has(id));
  const inView = open.filter(({ id }) => seen.has(id));
  const taken = inView.filter(({ id }) => ticked.has(id));
  const nUnseen = open.filter(({ id }) => ticked.has(id) && !seen.has(id)).length;
  const isAll = taken.length > 0 && taken.length === inView.length;

  const focus = () => list.current?.focus({ preventScroll: true });
  useLayoutEffect(focus, []);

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

  /** @type {(direction: number, ticks?: boolean) => void} */
  function move(direction, ticks) {
    const boxes = [...(list.current?.querySelectorAll("input") ?? [])];
    const at = boxes.findIndex((box) => box === document.activeElement);
    const to = boxes.at(at < 0 ? Math.min(direction, 0) : (at + direction) % boxes.length);
    to?.focus();
    if (ticks) to?.click();
  }

  /** @param {string | null} name */
  function label(name) {
    if (!wasSeen()) return;
    focus();
    if (!taken.length) return tell("Tick the messages to label first.");
    if (!name) return tell("Pick an intent first, or type a new name.");
    const answers = send(
      via,
      taken.map(({ id }) => ({ id, intent: name, slots: null })),
    );
    setGiven(new Map([...given, ...answers.map((each) => /** @type {const} */ ([each.id, each]))]));
    const as = name === OUT_OF_SCOPE ? "out of scope" : name;
    tell(`Labelled ${counted(taken.length, "message")} as ${as}.`, () => {
      takeBack(via, answers);
      setGiven(given);
      on.onUndone?.();
    });
    const above = inView.slice(0, inView.indexOf(taken[taken.length - 1]));
    on.onLabelled(
      taken,
      above.filter(({ id }) => !ticked.has(id)),
      name,
    );
  }

  useKeys(list, {
    Enter: () => label(intent),
    0: () => label(OUT_OF_SCOPE),
    "Ctrl+a": tickAll,
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    "Shift+ArrowDown": () => move(1, true),
    "Shift+ArrowUp": () => move(-1, true),
  });

  /** @param {Text} text */
  function row(text) {
    const isOpen = open.includes(text);
    const isTicked = isOpen && ticked.has(text.id);
    return html`<li
      key=${text.id}
      data-id=${text.id}
      class=${classes(isOpen && startsTicked && !isTicked && "left-out")}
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
      <${MoreLike} text=${text} />
    </li>`;
  }

  return html`<div class="editor">
    <section class="checklist list card" aria-label="Messages">
      <div class="top">
        ${heading}
        <button type="button" class="quiet last" onClick=${() => (tickAll(), focus())}>
          ${isAll ? "Untick all" : "Tick all in view"}
        </button>
      </div>
      <div ref=${list} class="scrolls" tabindex="-1">
        ${sections.map(
          ({ title, texts: some }) =>
            some.length > 0 &&
            html`${title && html`<h3>${title}</h3>`}
              <ul class="rows">
                ${some.map(row)}
              </ul>`,
        )}
      </div>
      <div class="actions">
        <button type="button" class="primary" onClick=${() => label(intent)}>
          Label ${counted(taken.length, "message")} <kbd>Enter</kbd>
        </button>
        <button type="button" onClick=${() => label(OUT_OF_SCOPE)}>
          Out of scope <kbd>0</kbd>
        </button>
        ${nUnseen > 0 && html`<p class="note">Scroll to see ${nUnseen} more.</p>`}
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

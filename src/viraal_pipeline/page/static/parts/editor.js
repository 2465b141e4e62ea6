// One message, and all that it takes to label it. Give each text an editor of its own, by `key`.
/** @import { Children, Label, Range, Text, View } from "../types.js" */
import { UNDO, useGlance, useKeys } from "../core/keys.js";
import { byName, inWords, namesOf, offered, OUT_OF_SCOPE } from "../core/names.js";
import { findMoreLike } from "../core/places.js";
import { scheme, useStatus } from "../core/project.js";
import { covered, unitsOf } from "../core/spans.js";
import { setting } from "../core/storage.js";
import {
  classes,
  html,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useShared,
  useState,
} from "../core/view.js";
import { Intent, Legend, MoreLike, Note, Switch } from "./basics.js";
import { useDraft } from "./draft.js";
import { IntentPicker } from "./intent-picker.js";
import { colour, Marked, slotsInWords } from "./message.js";
import { hush, speak } from "./news.js";
import { Picker } from "./picker.js";
import { follow } from "./pointing.js";

const snapping = setting("snapping", true);
const savingOnPick = setting("savingOnPick", false);
const LONG_TEXT = 160;

/**
 * @param {object} props
 * @param {Text} props.text
 * @param {Children} props.note says where the label shown comes from
 * @param {View[]} [props.views] other labels to choose from
 * @param {(label: Label) => void} props.onSave
 * @param {() => void} [props.onSkip]
 * @param {string} [props.skipName]
 * @param {() => void} [props.onUndo]
 * @param {() => void} [props.onCancel]
 * @param {() => void} [props.onWithdraw]
 * @param {Children} [props.children] go under the message
 */
export function Editor({ text, note, views = [], skipName = "Skip", children, ...on }) {
  const id = useId();
  const area = useRef(/** @type {HTMLElement | null} */ (null));
  const names = useShared(scheme);
  const several = useStatus().multi_intent;
  const snaps = useShared(snapping);
  const savesOnPick = useShared(savingOnPick) && !several;

  const wasSeen = useGlance();
  const draft = useDraft(text, snaps);
  const [dragged, setDragged] = useState(/** @type {Range | null} */ (null));
  const [complaint, setComplaint] = useState("");
  const nViewsTaken = useRef(0);
  const { selection, slot } = draft;
  const focus = () => area.current?.focus({ preventScroll: true });

  useLayoutEffect(focus, []);
  useEffect(focus, []); // a dialog opens after its content is drawn
  useLayoutEffect(() => {
    setComplaint("");
    area.current?.querySelector(".selected, .chosen")?.scrollIntoView({ block: "nearest" });
  }, [selection, draft.intent]);

  /** @param {() => void} action */
  function finish(action) {
    focus();
    if (!wasSeen()) return setComplaint("Too quick to be meant for this message. Press again.");
    hush();
    draft.forget();
    action();
  }

  /** @type {(intent?: string | null, slots?: Label["slots"]) => void} */
  function save(intent = draft.intent, slots = draft.slots) {
    // Nothing marked means "no slots" only where somebody was looking for slots.
    const wasAsked = text.labelled ? text.slots !== null : names.slots.length > 0;
    const label = { intent, slots: slots?.length || wasAsked ? slots : null };
    const needsIntent = text.labelled ? text.intent !== null : names.intents.length > 0;
    if (intent !== null || (label.slots && !needsIntent)) return finish(() => on.onSave(label));
    focus();
    setComplaint("Pick an intent first, or press 0 if none fits.");
  }

  function accept() {
    if (!selection || slot) return save();
    focus();
    setComplaint("Pick a slot type for the selected words, or press Esc.");
  }

  /** @param {string | null} intent */
  function pick(intent) {
    if (savesOnPick) return save(intent);
    draft.edit({ intent });
    speak(`Intent: ${intent ? inWords(intent) : "none"}`);
  }

  /** @param {View} view */
  function take({ intent, slots }) {
    draft.edit({ intent: intent ?? draft.intent, slots: slots ?? draft.slots });
    draft.select(null);
    speak(`${intent}; ${slotsInWords(text.text, slots ?? [])}`);
    focus();
  }

  const reject = () => save(OUT_OF_SCOPE, []);
  const { onSkip, onCancel, onWithdraw } = on;
  const skip = onSkip && (() => finish(onSkip));
  const cancel = onCancel && (() => (draft.forget(), onCancel()));
  const undo = draft.isEdited ? draft.undo : on.onUndo;
  const remove = () => draft.remove(slot);
  const rightwards = () => (area.current?.querySelector(".text:dir(rtl)") ? -1 : 1);

  useKeys(area, {
    Enter: accept,
    Space: skip,
    0: selection ? remove : reject,
    "Ctrl+z": undo,
    Escape: selection ? () => draft.select(null) : cancel,
    Delete: remove,
    Backspace: remove,
    ArrowRight: () => draft.step(rightwards()),
    ArrowLeft: () => draft.step(-rightwards()),
    // With no slot, these scroll a long message.
    ArrowDown: draft.slots.length > 0 && (() => draft.stepToSlot(1)),
    ArrowUp: draft.slots.length > 0 && (() => draft.stepToSlot(-1)),
    "Shift+ArrowRight": () => draft.extend(rightwards()),
    "Shift+ArrowLeft": () => draft.extend(-rightwards()),
    "Shift+ArrowDown": () => draft.moveStart(1),
    "Shift+ArrowUp": () => draft.moveStart(-1),
    ".": () => (speak(snaps ? "By letters" : "By words"), (snapping.value = !snaps)),
    ",": views.length > 0 && (() => take(views[nViewsTaken.current++ % views.length])),
    "=": !text.held_out && (() => findMoreLike(text)),
  });

  /** @param {PointerEvent} event */
  const press = (event) =>
    follow(event, event.altKey ? unitsOf(text.text, null) : draft.units, {
      onMove: setDragged,
      onDrag: draft.drag,
      onClick: (unit) => draft.click(unit, event.shiftKey),
    });

  /** @param {ClipboardEvent} event */
  function copy(event) {
    const words = selection ? covered(text.text, selection) : text.text;
    event.clipboardData?.setData("text/plain", words);
    event.preventDefault();
  }

  const usual = namesOf(draft.intent).flatMap(
    (intent) => names.intents.find(({ name }) => name === intent)?.slots ?? [],
  );
  // Not drawn up anew when the scheme changes, which could renumber it in mid-choice.
  const types = useMemo(() => {
    const known = offered(usual, byName(names.slots));
    return offered(
      [...known.map(({ name }) => name), ...draft.slots.map(({ label }) => label)],
      known,
    );
  }, [selection === null]);

  /** @type {[string, string][]} */
  const keys = selection
    ? [
        ["1–9", "slot type"],
        ["Shift ← →", "more or fewer words"],
        ...(slot
          ? /** @type {[string, string][]} */ ([
              ["Shift ↑ ↓", "move its start"],
              ["Del", "remove"],
            ])
          : []),
        ["Esc", "let go"],
      ]
    : [
        ["1–9", "pick an intent"],
        ["A–Z", "find or make one"],
        ["←, →", "or drag, to mark a slot"],
        ...(draft.slots.length
          ? /** @type {[string, string][]} */ ([["↑, ↓", "go to a slot"]])
          : []),
      ];

  return html`<div class="editor">
    <div class="column">
      <section class="question card" aria-label="The message">
        <div class="top">
          <div class="intents"><${Intent} intent=${draft.intent} absent="No intent yet" /></div>
          <${Note} complaint=${complaint}>${draft.isEdited ? "Changed by you" : note}<//>
          <${MoreLike} text=${text} />
        </div>
        <div
          ref=${area}
          class=${classes("message", text.text.length > LONG_TEXT && "long")}
          role="application"
          aria-roledescription="message"
          aria-label=${text.text}
          aria-describedby=${id}
          tabindex="0"
          onPointerDown=${press}
          onCopy=${copy}
        >
          <${Marked}
            text=${text.text}
            slots=${draft.slots}
            selection=${dragged ?? selection}
            onRemove=${(/** @type {typeof slot} */ gone) => (draft.remove(gone), focus())}
          />
        </div>
        <p id=${id} hidden>
          ${`${draft.intent ?? "No intent yet"}; ${slotsInWords(text.text, draft.slots)}`}
        </p>
        <${Legend} keys=${keys} />
        <div class="actions">
          <button type="button" class="primary" onClick=${accept}>
            ${draft.isEdited || text.intent === null ? "Save" : "Accept"} <kbd>Enter</kbd>
          </button>
          <button type="button" onClick=${reject}>
            Out of scope ${!selection && html`<kbd>0</kbd>`}
          </button>
          ${skip && html`<button type="button" onClick=${skip}>${skipName} <kbd>Space</kbd></button>`}
          ${onWithdraw && html`<button type="button" onClick=${() => finish(onWithdraw)}>Remove label</button>`}
          ${cancel && html`<button type="button" onClick=${cancel}>Cancel <kbd>Esc</kbd></button>`}
          <button
            type="button"
            class="quiet last"
            disabled=${!undo}
            onClick=${() => (focus(), undo?.())}
          >
            Undo <kbd>${UNDO}</kbd>
          </button>
        </div>
      </section>
      ${
        views.length > 0 &&
        html`<section class="list card" aria-label="Other views">
          <h2>
            Other views <small>Click one, or press <kbd>,</kbd> to take the next</small>
          </h2>
          <ul class="rows">
            ${views.map(
              (view) =>
                html`<li>
                  <button type="button" class="row" onClick=${() => take(view)}>
                    <bdi class="who">${view.who ?? "The model"}</bdi>
                    <${Marked} text=${text.text} slots=${view.slots} />
                    <${Intent} intent=${view.intent} />
                  </button>
                </li>`,
            )}
          </ul>
        </section>`
      }
      ${children}
    </div>
    ${
      selection
        ? html`<${Picker}
            key="slot"
            title=${html`Slot type of “<bdi>${covered(text.text, selection)}</bdi>”`}
            noun="a slot type"
            givenUp=${names.given_up.slots}
            options=${types.map((type) => ({ ...type, colour: colour(type.name) }))}
            chosen=${slot ? [slot.label] : []}
            onPick=${draft.name}
            onLeave=${focus}
          >
            <${Switch} checked=${snaps} onChange=${() => ((snapping.value = !snaps), focus())}>
              Snap to whole words <kbd>.</kbd>
            <//>
          <//>`
        : html`<${IntentPicker}
            key="intent"
            intent=${draft.intent}
            likely=${[text.intent, ...views.map(({ intent }) => intent)]}
            ranking=${text.ranking}
            onChange=${pick}
            onLeave=${focus}
            children=${
              !several &&
              html`<${Switch}
                checked=${savesOnPick}
                onChange=${() => ((savingOnPick.value = !savesOnPick), focus())}
              >
                Save as soon as I pick an intent
              <//>`
            }
          />`
    }
  </div>`;
}

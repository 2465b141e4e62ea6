// Every label, to filter and to change.
/** @import { Label, Text } from "../../types.js" */
import { address } from "../../core/api.js";
import { focusNext, useKeys } from "../../core/keys.js";
import { OUT_OF_SCOPE } from "../../core/names.js";
import { scheme, useStatus } from "../../core/project.js";
import { useReply } from "../../core/requests.js";
import { html, useRef, useShared, useState, withValue } from "../../core/view.js";
import { counted, number } from "../../core/wording.js";
import { Dialog, Empty, Intent, MoreLike, Problem, Waiting } from "../../parts/basics.js";
import { Editor } from "../../parts/editor.js";
import { Marked } from "../../parts/message.js";
import { settle } from "./settle.js";

const PAGE = 50;
export const NO_FILTER = { q: "", intent: "", slot: "", annotator: "", offset: 0 };

/** @param {{filter: typeof NO_FILTER, onFilter: (filter: typeof NO_FILTER) => void}} props */
export function Labels({ filter, onFilter }) {
  const now = useStatus();
  const names = useShared(scheme);
  const asked = useReply(address("labels", { ...filter, limit: PAGE }), now.version);
  const [open, setOpen] = useState(/** @type {Text | null} */ (null));
  /** @type {{total: number, labels: (Text & {annotators: string[]})[]} | null} */
  const reply = asked.reply;
  const close = () => setOpen(null);
  const root = useRef(null);
  const canTurnTo = (/** @type {number} */ offset) => offset >= 0 && offset < (reply?.total ?? 0);
  const turnTo = (/** @type {number} */ offset) =>
    canTurnTo(offset) && onFilter({ ...filter, offset });
  useKeys(root, {
    ArrowDown: () => focusNext(root.current, ".row", 1),
    ArrowUp: () => focusNext(root.current, ".row", -1),
    ArrowLeft: () => turnTo(filter.offset - PAGE),
    ArrowRight: () => turnTo(filter.offset + PAGE),
  });
  /** @param {string} field */
  const setting = (field) =>
    withValue((value) => onFilter({ ...filter, offset: 0, [field]: value }));

  /** @type {(field: "intent" | "slot" | "annotator", noun: string, options: {name: string}[]) => unknown} */
  const select = (field, noun, options) =>
    html`<select
      aria-label=${`Filter by ${noun}`}
      value=${filter[field]}
      onChange=${setting(field)}
    >
      <option value="">Any ${noun}</option>
      ${options
        .map(({ name }) => name)
        .sort()
        .map((name) => html`<option value=${name}>${name}</option>`)}
    </select>`;

  /** @type {(name: string, offset: number) => unknown} */
  const turn = (name, offset) =>
    html`<button type="button" disabled=${!canTurnTo(offset)} onClick=${() => turnTo(offset)}>
      ${name} <kbd>${offset < filter.offset ? "←" : "→"}</kbd>
    </button>`;

  function content() {
    if (asked.failure && !asked.isFresh)
      return html`<${Problem} failure=${asked.failure} retry=${asked.retry} />`;
    if (!reply) return html`<${Waiting}>Fetching the labels…<//>`;
    if (!reply.total) {
      return now.n_labelled
        ? html`<${Empty} title="No label fits"
            ><button type="button" onClick=${() => onFilter(NO_FILTER)}>Show all</button><//
          >`
        : html`<${Empty} title="No labels yet"
            ><a class="button primary" href="#discover">Start with the groups</a><//
          >`;
    }
    const end = Math.min(filter.offset + PAGE, reply.total);
    return html`<ul key=${filter.offset} class="rows scrolls">
        ${reply.labels.map(
          (text) =>
            html`<li key=${text.id}>
              <button type="button" class="row" onClick=${() => setOpen(text)}>
                <${Marked} text=${text.text} slots=${text.slots} />
                ${text.held_out && html`<small>held out</small>`}
                <${Intent} intent=${text.intent} />
                <bdi class="who clipped">${text.annotators.join(", ")}</bdi>
              </button>
              <${MoreLike} text=${text} />
            </li>`,
        )}
      </ul>
      <div class="actions">
        <p class="note" role="status">
          ${number(filter.offset + 1)} to ${number(end)} of ${counted(reply.total, "label")}. Click
          one to change it.
        </p>
        ${turn("Newer", filter.offset - PAGE)} ${turn("Older", filter.offset + PAGE)}
      </div>`;
  }

  /** @param {Label | null} label */
  const answer = (label) => (open && settle(open, label), close());
  return html`<section ref=${root} class="list card" aria-label="All labels">
    <div class="top toolbar">
      <input
        class="grows"
        type="search"
        dir="auto"
        aria-label="Filter by words"
        placeholder="Filter by words"
        value=${filter.q}
        onInput=${setting("q")}
      />
      ${select("intent", "intent", [...names.intents, { name: OUT_OF_SCOPE }])}
      ${select("slot", "slot", names.slots)} ${select("annotator", "person", now.annotators)}
    </div>
    ${content()}
    ${
      open &&
      html`<${Dialog} title="Change a label" wide onClose=${close}>
        <${Editor}
          text=${open}
          note="Your answer replaces everybody's"
          onSave=${answer}
          onWithdraw=${() => answer(null)}
          onCancel=${close}
        />
      <//>`
    }
  </section>`;
}

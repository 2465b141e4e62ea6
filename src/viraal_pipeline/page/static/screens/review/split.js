// Splitting an intent: the server proposes parts, and a person names and mends them.
/** @import { Name, Text } from "../../types.js" */
import { address, post } from "../../core/api.js";
import { focusNext, useKeys } from "../../core/keys.js";
import { cleaned, nameFrom } from "../../core/names.js";
import { waiting } from "../../core/outbox.js";
import { annotator, refresh } from "../../core/project.js";
import { useAction, useReply } from "../../core/requests.js";
import { useSeen } from "../../core/seen.js";
import { html, useLayoutEffect, useRef, useShared, useState, withValue } from "../../core/view.js";
import { counted, number } from "../../core/wording.js";
import { Choice, Dialog, Icon, Problem, Waiting } from "../../parts/basics.js";
import { Marked } from "../../parts/message.js";
import { forgetUndoing, tell } from "../../parts/news.js";

/** @typedef {{name: string, texts: Text[]}} Part */

const STAY_MS = 300;

/** @param {{intent: Name, proposal: Part[], onClose: () => void}} props */
function Parts({ intent, proposal, onClose }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const [parts, setParts] = useState(
    proposal.map((part) => ({ ...part, name: nameFrom(part.name) })),
  );
  const [moved, setMoved] = useState({ part: -1, row: 0 });
  const seen = useSeen(root, moved, STAY_MS);
  const touched = useRef(new Set());
  const isSeen = (/** @type {string} */ id) => seen.has(id) || touched.current.has(id);
  const { run, isBusy, failure } = useAction();
  const isSaving = useShared(waiting).length > 0;
  const names = parts.map(({ name }) => cleaned(name));
  const isNamed = names.every(Boolean) && new Set(names).size === names.length;
  const nUnseen = parts.flatMap(({ texts }) => texts).filter(({ id }) => !isSeen(id)).length;

  /** @type {(from: number, text: Text) => void} */
  function move(from, text) {
    touched.current.add(text.id);
    setMoved({ part: from, row: parts[from].texts.indexOf(text) });
    setParts(
      parts.map(({ name, texts }, i) => ({
        name,
        texts:
          i === (from + 1) % parts.length
            ? [text, ...texts]
            : texts.filter((each) => each !== text),
      })),
    );
  }
  useLayoutEffect(() => {
    const part = root.current?.children[moved.part];
    const rows = [...(part?.querySelectorAll("button") ?? [])];
    (rows[moved.row] ?? rows.at(-1) ?? part?.querySelector("input"))?.focus();
  }, [moved]);

  useKeys(root, {
    ArrowDown: () => focusNext(root.current, ".row", 1),
    ArrowUp: () => focusNext(root.current, ".row", -1),
  });

  const split = () =>
    run(async () => {
      const ids = parts.map(({ texts }) => texts.map(({ id }) => id).filter(isSeen));
      const { n_to_sort } = await post("scheme/split", {
        annotator: annotator.value,
        intent: intent.name,
        parts: Object.fromEntries(names.map((name, i) => [name, ids[i]])),
      });
      await refresh();
      onClose();
      forgetUndoing();
      const rest = n_to_sort ? ` ${counted(n_to_sort, "message")} will be asked again.` : "";
      tell(`Split ${intent.name} into ${names.join(" and ")}.${rest}`);
    });

  /** @type {(part: Part, i: number) => unknown} */
  const column = ({ name, texts }, i) =>
    html`<div class="list card">
      <label class="top field">
        Name of part ${i + 1}, ${counted(texts.length, "message")}
        <input
          type="text"
          dir="auto"
          required
          maxlength="100"
          value=${name}
          onInput=${withValue((now) => setParts(parts.with(i, { name: now, texts })))}
        />
      </label>
      <ul class="rows scrolls">
        ${texts.map(
          (text) =>
            html`<li key=${text.id} data-id=${text.id}>
              <button
                type="button"
                class="row"
                tabindex=${text === texts[0] ? 0 : -1}
                title="Move to the next part"
                onClick=${() => move(i, text)}
              >
                <${Marked} text=${text.text} /><${Icon} name="move" />
              </button>
            </li>`,
        )}
      </ul>
    </div>`;

  const fate = names.includes(intent.name) ? "keep their label" : "be asked again";
  // No form: Enter after the first name must not split.
  return html`<div class="stack">
    <div ref=${root} class="parts">${parts.map(column)}</div>
    <${Problem} failure=${failure} />
    <div class="actions">
      <button
        type="button"
        class="primary"
        onClick=${split}
        disabled=${isBusy || isSaving || !isNamed}
      >
        Split
      </button>
      <button type="button" onClick=${onClose}>Cancel</button>
      <p class="note">
        ${
          isNamed
            ? nUnseen > 0 &&
              `You have not seen ${number(nUnseen)} of them. Scroll down, or they will ${fate}.`
            : "Give each part a name of its own."
        }
      </p>
    </div>
  </div>`;
}

/** @param {{intent: Name, onClose: () => void}} props */
export function Split({ intent, onClose }) {
  const [n, setN] = useState(2);
  const asked = useReply(address("scheme/split", { intent: intent.name, n }));
  return html`<${Dialog} title=${`Split ${intent.name}`} wide onClose=${onClose}>
    <div class="toolbar">
      <${Choice}
        label="Number of parts"
        value=${n}
        options=${[2, 3, 4].map((each) => [each, `${each} parts`])}
        onChange=${setN}
      />
      <p class="hint">
        Name each part, and click a message to move it. One part may keep the old name.
      </p>
    </div>
    ${
      asked.isFresh
        ? html`<${Parts}
            key=${n}
            intent=${intent}
            proposal=${asked.reply.parts}
            onClose=${onClose}
          />`
        : asked.failure
          ? html`<${Problem} failure=${asked.failure} retry=${asked.retry} />`
          : html`<${Waiting}>Sorting its messages…<//>`
    }
  <//>`;
}

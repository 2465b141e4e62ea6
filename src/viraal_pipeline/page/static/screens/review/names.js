// The intents and slot types: describe, rename, merge and split them.
/** @import { Kind, Name } from "../../types.js" */
import { post } from "../../core/api.js";
import { byName, cleaned, matching } from "../../core/names.js";
import { waiting } from "../../core/outbox.js";
import { refresh, scheme } from "../../core/project.js";
import { useAction } from "../../core/requests.js";
import { html, submitting, useId, useShared, useState, withValue } from "../../core/view.js";
import { counted, number } from "../../core/wording.js";
import { Dialog, Problem } from "../../parts/basics.js";
import { forgetUndoing, tell } from "../../parts/news.js";
import { Split } from "./split.js";

const NOUNS = { intent: "intent", slot: "slot type" };

/** @param {{kind: Kind, old: Name | null, all: Name[], onClose: () => void}} props */
function Edit({ kind, old, all, onClose }) {
  const id = useId();
  const [typed, setTyped] = useState(old?.name ?? "");
  const [description, setDescription] = useState(old?.description ?? "");
  const { run, isBusy, failure } = useAction();
  const isSaving = useShared(waiting).length > 0; // those answers may hold the old name
  const others = all.filter((each) => each.name !== old?.name);
  const twin = others.find((each) => each.name.toLowerCase() === cleaned(typed).toLowerCase());
  const name = twin?.name ?? cleaned(typed);
  const merges = old && twin;

  const save = () =>
    run(async () => {
      if (old && name !== old.name)
        scheme.value = await post("scheme/rename", { kind, name: old.name, to: name });
      if (!merges && (!old || description !== old.description)) {
        scheme.value = await post("scheme/describe", { kind, name, description });
      }
      await refresh();
      onClose();
      forgetUndoing();
      tell(merges ? `Merged ${old.name} into ${name}.` : `Saved ${name}.`);
    });

  return html`<${Dialog}
    title=${old ? `Edit ${old.name}` : `New ${NOUNS[kind]}`}
    onClose=${onClose}
  >
    <form class="stack" onSubmit=${submitting(save)}>
      <label class="field">
        Name
        <input
          type="text"
          dir="auto"
          required
          maxlength="100"
          autocomplete="off"
          list=${old ? id : undefined}
          value=${typed}
          onInput=${withValue(setTyped)}
        />
      </label>
      <datalist id=${id}>${others.map((each) => html`<option value=${each.name} />`)}</datalist>
      ${
        old &&
        html`<p class=${merges ? "problem" : "hint"} role="status">
          ${
            merges
              ? `${name} exists. Its ${counted(twin.count, "label")} and these ${number(old.count)} will become one ${NOUNS[kind]}.`
              : `A new name applies to all its labels. To merge, give it the name of another ${NOUNS[kind]}.`
          }
        </p>`
      }
      ${
        !merges &&
        html`<label class="field">
          What it means, for everybody who labels
          <input
            type="text"
            dir="auto"
            maxlength="300"
            value=${description}
            onInput=${withValue(setDescription)}
          />
        </label>`
      }
      <${Problem} failure=${failure} />
      <div class="actions">
        <button class="primary" disabled=${isBusy || isSaving || !name}>
          ${merges ? "Merge" : "Save"}
        </button>
        <button type="button" onClick=${onClose}>Cancel</button>
      </div>
    </form>
  <//>`;
}

/** @param {{onBrowse: (kind: Kind, name: string) => void}} props */
export function Names({ onBrowse }) {
  const { intents, slots } = useShared(scheme);
  const [dialog, setDialog] = useState(/** @type {unknown} */ (null));
  const [typed, setTyped] = useState("");
  const close = () => setDialog(null);

  /** @type {(kind: Kind, title: string, all: Name[], about: string) => unknown} */
  function table(kind, title, all, about) {
    /** @param {Name | null} old */
    const edit = (old) =>
      setDialog(html`<${Edit} kind=${kind} old=${old} all=${all} onClose=${close} />`);
    /** @param {Name} each */
    const row = (each) =>
      html`<li key=${each.name}>
        <div class="row">
          <span class="name"><bdi>${each.name}</bdi><small>${each.description}</small></span>
          <button
            type="button"
            class="quiet"
            aria-label=${`${counted(each.count, "label")} of ${each.name}`}
            onClick=${() => onBrowse(kind, each.name)}
          >
            ${counted(each.count, "label")}
          </button>
          <button
            type="button"
            aria-label=${`Edit or merge ${each.name}`}
            onClick=${() => edit(each)}
          >
            Edit or merge
          </button>
          ${
            kind === "intent" &&
            html`<button
              type="button"
              aria-label=${`Split ${each.name}`}
              disabled=${each.count < 2}
              onClick=${() => setDialog(html`<${Split} intent=${each} onClose=${close} />`)}
            >
              Split
            </button>`
          }
        </div>
      </li>`;
    return html`<section class="list card" aria-label=${title}>
      <div class="top">
        <div class="grows">
          <h2>${title}</h2>
          <p class="hint">${about}</p>
        </div>
        ${kind === "intent" && html`<input type="search" dir="auto" aria-label="Find an intent" placeholder="Find an intent" value=${typed} onInput=${withValue(setTyped)} />`}
        <button type="button" onClick=${() => edit(null)}>New ${NOUNS[kind]}</button>
      </div>
      ${
        all.length
          ? html`<ul class="rows scrolls">
              ${matching(byName(all), kind === "intent" ? typed : "").map(row)}
            </ul>`
          : html`<p class="hint">None yet. You can also make one while you label.</p>`
      }
    </section>`;
  }

  return html`<div class="halves">
    ${table("intent", "Intents", intents, "What a message asks for")}
    ${table("slot", "Slot types", slots, "Values in a message, such as a date")} ${dialog}
  </div>`;
}

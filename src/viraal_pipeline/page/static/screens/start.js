// Start: take a file, show what is in it, and get it ready.
/** @import { Upload } from "../types.js" */
import { address, call, post } from "../core/api.js";
import { canLabel, refresh, useStatus } from "../core/project.js";
import { useAction } from "../core/requests.js";
import { classes, html, submitting, useEffect, useRef, useState } from "../core/view.js";
import { counted, number } from "../core/wording.js";
import { Icon, Problem, Waiting } from "../parts/basics.js";
import { Marked } from "../parts/message.js";

export function Preparation() {
  const now = useStatus();
  if (now.state === "failed") return html`<${Problem} failure=${{ message: now.error }} />`;
  if (now.state === "ready") return null;
  const step = {
    empty: "",
    reading: "Reading your files…",
    loading: "Loading the language model. The first time, it is downloaded.",
    encoding: `The model has read ${number(now.n_encoded)} of ${counted(now.n_to_encode, "message")}. You need not wait for the rest.`,
  }[now.state];
  const share = now.state === "encoding" ? { value: now.n_encoded, max: now.n_to_encode || 1 } : {};
  return html`<div class="card padded stack">
    <p>${step}</p>
    <progress key=${now.state} aria-label="Getting the messages ready" ...${share} />
  </div>`;
}

/** @param {{compact: boolean, onFile: (file: File) => void}} props */
function DropZone({ compact, onFile }) {
  const [isOver, setOver] = useState(false);
  /** @param {FileList | null | undefined} files */
  const take = (files) => files?.[0] && onFile(files[0]);
  return html`<label
    class=${classes("drop", compact && "compact", isOver && "over")}
    onDragOver=${() => setOver(true)}
    onDragLeave=${() => setOver(false)}
    onDrop=${(/** @type {DragEvent} */ event) => (setOver(false), take(event.dataTransfer?.files))}
  >
    <${Icon} name="file" />
    <b
      >${compact ? "Add more messages: drop a file here, or choose one" : "Drop a file of messages here, or choose one"}</b
    >
    <span class="hint">A message a line, a CSV or Excel table, JSON, or another bot's export</span>
    <input
      class="unseen"
      type="file"
      onChange=${(/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget }) => {
        take(currentTarget.files);
        currentTarget.value = ""; // so that a mended file can be chosen again
      }}
    />
  </label>`;
}

/** @param {{columns: string[], onChoose: (options: Record<string, string>) => void}} props */
function Columns({ columns, onChoose }) {
  const text = useRef(/** @type {HTMLSelectElement | null} */ (null));
  const intent = useRef(/** @type {HTMLSelectElement | null} */ (null));
  const options = columns.map((name) => html`<option value=${name}>${name}</option>`);

  function choose() {
    const chosen = [text.current?.value ?? "", intent.current?.value ?? ""];
    const ignore_columns = columns.filter((name) => !chosen.includes(name)).join(",");
    onChoose({ text_column: chosen[0], intent_column: chosen[1], ignore_columns });
  }

  return html`<form class="card padded stack" onSubmit=${submitting(choose)}>
    <h2>Which column is which?</h2>
    <div class="fields">
      <label class="field"
        >The messages
        <select ref=${text}>
          ${options}
        </select></label
      >
      <label class="field">
        Their intents
        <select ref=${intent}>
          <option value="">None: they are not labelled</option>
          ${options}
        </select>
      </label>
    </div>
    <div class="actions"><button class="primary">Read the file again</button></div>
  </form>`;
}

/** @param {{name: string, found: Upload, onAdd: () => void, onCancel: () => void}} props */
function Preview({ name, found, onAdd, onCancel }) {
  const add = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => add.current?.focus(), []);
  const facts = [
    found.n_distinct < found.n_texts &&
      `${number(found.n_distinct)} of them differ, and each is asked once.`,
    found.n_labelled
      ? `${number(found.n_labelled)} have labels, with ${counted(found.n_intents, "intent")}. Those are kept.`
      : "None has a label yet.",
  ];
  return html`<section class="card padded stack" aria-label="What was found">
    <h2>${counted(found.n_texts, "message")} in <bdi>${name}</bdi></h2>
    <p class="hint">${facts.filter(Boolean).join(" ")} The first are:</p>
    <ul class="rows boxed">
      ${found.sample.map(
        (text) =>
          html`<li>
            <div class="row"><${Marked} text=${text} /></div>
          </li>`,
      )}
    </ul>
    ${found.notices.map((notice) => html`<p class="hint">${notice}</p>`)}
    <div class="actions">
      <button ref=${add} type="button" class="primary" onClick=${onAdd}>Add these messages</button>
      <button type="button" onClick=${onCancel}>Choose another file</button>
    </div>
  </section>`;
}

const STEPS = [
  ["discover", "Discover", "See what people ask, in groups, and name the intents."],
  ["label", "Label", "Accept or mend the guesses. They get better as you go."],
  ["progress", "Progress", "See when the model is good enough, and save it."],
];

export function Start() {
  const now = useStatus();
  const [file, setFile] = useState(/** @type {File | null} */ (null));
  const [found, setFound] = useState(/** @type {Upload | null} */ (null));
  const { run, isBusy, failure } = useAction();
  const isEmpty = now.state === "empty";

  /** @type {(chosen: File, options?: Record<string, string>) => void} */
  const upload = (chosen, options) =>
    run(async () => {
      setFile(chosen);
      const route = address("uploads", { name: chosen.name, ...options });
      setFound(await call(route, { method: "POST", body: chosen }));
    });

  const add = () =>
    run(async () => {
      await post("pool", { upload: found?.upload });
      await refresh();
      setFound(null);
    });

  if (found && file) {
    return html`<div class="narrow stack">
      <${Preview} name=${file.name} found=${found} onAdd=${add} onCancel=${() => setFound(null)} />
      <${Problem} failure=${failure} />
    </div>`;
  }
  /** @type {Record<string, string>} */
  const titles = {
    ready: `${counted(now.n_pool, "message")} to learn from`,
    failed: "The messages could not be made ready",
    empty: "Start with your users' messages",
  };
  return html`<div class="narrow stack">
    <div class="welcome">
      <h2>${titles[now.state] ?? "Getting your messages ready"}</h2>
      <p class="hint">
        ${
          now.demo
            ? "This is the demo, a made-up bank's assistant. Try anything."
            : "They stay on the machine that runs VirAAL. Nothing is sent anywhere else."
        }
      </p>
    </div>
    ${!isEmpty && html`<${Preparation} />`}
    ${
      canLabel(now) &&
      html`<ol class="steps">
        ${STEPS.map(
          ([to, name, does]) =>
            html`<li>
              <a class="card" href=${`#${to}`}><b>${name}</b> <span class="hint">${does}</span></a>
            </li>`,
        )}
      </ol>`
    }
    ${
      isBusy
        ? html`<${Waiting}>Reading <bdi>${file?.name}</bdi>…<//>`
        : html`<${DropZone} compact=${!isEmpty || !!failure} onFile=${upload} />`
    }
    <${Problem} failure=${failure} />
    ${
      file &&
      !!failure?.columns.length &&
      html`<${Columns}
        columns=${failure.columns}
        onChoose=${(/** @type {Record<string, string>} */ options) => upload(file, options)}
      />`
    }
  </div>`;
}

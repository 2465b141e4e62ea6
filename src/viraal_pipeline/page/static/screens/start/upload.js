// Taking files, one after another: each is shown as it was read before it is added.
/** @import { Upload } from "../../types.js" */
/** @import { Options } from "./options.js" */
import { address, call, post } from "../../core/api.js";
import { refresh } from "../../core/project.js";
import { useAction } from "../../core/requests.js";
import { classes, html, useEffect, useRef, useState } from "../../core/view.js";
import { counted, number } from "../../core/wording.js";
import { Icon, Problem, Waiting } from "../../parts/basics.js";
import { Marked } from "../../parts/message.js";
import { tell } from "../../parts/news.js";
import { plainly, ReadOptions } from "./options.js";

/** @param {{isFirst: boolean, compact: boolean, onFiles: (files: File[]) => void}} props */
function DropZone({ isFirst, compact, onFiles }) {
  const [isOver, setOver] = useState(false);
  /** @param {FileList | null | undefined} files */
  const take = (files) => files?.length && onFiles([...files]);
  useEffect(() => {
    // A file may be dropped anywhere on the page.
    const done = new AbortController();
    const options = { signal: done.signal };
    addEventListener("dragover", () => setOver(true), options);
    addEventListener("dragleave", () => setOver(false), options);
    addEventListener("drop", (drop) => (setOver(false), take(drop.dataTransfer?.files)), options);
    return () => done.abort();
  });
  return html`<label class=${classes("drop", compact && "compact", isOver && "over")}>
    <${Icon} name="file" />
    <b
      >${isFirst ? "Drop a file of messages here, or choose one" : "Add more messages: drop a file here, or choose one"}</b
    >
    <span class="hint">A message a line, a CSV or Excel table, JSON, or another bot's export</span>
    <input
      class="unseen"
      type="file"
      multiple
      onChange=${(/** @type {{currentTarget: HTMLInputElement}} */ { currentTarget }) => {
        take(currentTarget.files);
        currentTarget.value = ""; // so that a mended file can be chosen again
      }}
    />
  </label>`;
}

/** @param {{name: string, found: Upload, isBusy: boolean, onAdd: () => void, onCancel: () => void}} props */
function Preview({ name, found, isBusy, onAdd, onCancel }) {
  const add = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => add.current?.focus(), []);
  const facts = [
    found.n_distinct < found.n_texts &&
      `${number(found.n_texts - found.n_distinct)} are repeats, which are asked only once.`,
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
      <button ref=${add} type="button" class="primary" onClick=${onAdd}>
        ${isBusy ? "Adding…" : "Add these messages"}
      </button>
      <button type="button" onClick=${onCancel}>Leave this file out</button>
    </div>
  </section>`;
}

/** @param {{isFirst: boolean, children: unknown}} props `children` make way for a preview. */
export function Uploads({ isFirst, children }) {
  const [files, setFiles] = useState(/** @type {File[]} */ ([]));
  const [found, setFound] = useState(/** @type {Upload | null} */ (null));
  const { run, isBusy, failure } = useAction();
  const [options, setOptions] = useState(/** @type {Options} */ ({}));
  const [file, ...rest] = files;
  const known = useRef({ file, columns: /** @type {string[]} */ ([]) });
  const told = found?.columns ?? failure?.columns ?? [];
  if (told.length || known.current.file !== file) known.current = { file, columns: told };
  const { columns } = known.current;

  /** @type {(queue: File[], chosen?: Options) => Promise<void>} */
  async function read(queue, chosen = {}) {
    setOptions(chosen);
    setFiles(queue);
    setFound(null);
    const [body] = queue;
    const route = address("uploads", { name: body?.name, ...chosen });
    if (body) setFound(await call(route, { method: "POST", body }));
  }

  async function add() {
    await post("pool", { upload: found?.upload });
    await refresh();
    tell(`Added ${file.name}.`);
    await read(rest);
  }

  const next = () => run(() => read(rest));
  return html`
    ${
      found
        ? html`<${Preview}
            name=${file.name}
            found=${found}
            isBusy=${isBusy}
            onAdd=${() => run(add)}
            onCancel=${next}
          />`
        : isBusy
          ? html`<${Waiting}>Reading <bdi>${file?.name}</bdi>…<//>`
          : html`${!failure && children}<${DropZone}
                isFirst=${isFirst}
                compact=${!isFirst || !!failure}
                onFiles=${(/** @type {File[]} */ queue) => run(() => read(queue))}
              />`
    }
    <${Problem}
      failure=${failure && file ? { message: plainly(failure.message, file.name) } : failure}
    />
    ${file && (found || failure?.isRefusal) && html`<${ReadOptions} given=${options} columns=${columns} failure=${failure} onRead=${(/** @type {Options} */ chosen) => run(() => read(files, chosen))} />`}
    ${
      failure &&
      rest.length > 0 &&
      html`<div class="actions">
        <button type="button" onClick=${next}>Go on to <bdi>${rest[0].name}</bdi></button>
      </div>`
    }
  `;
}

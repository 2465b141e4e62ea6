// Trying the model, saving it, and downloading the labels.
/** @import { Progress, Tried } from "../../types.js" */
import { address, download, post } from "../../core/api.js";
import { refresh, useStatus } from "../../core/project.js";
import { useAction, useReply } from "../../core/requests.js";
import { html, submitting, useState, withValue } from "../../core/view.js";
import { counted, number, percent } from "../../core/wording.js";
import { Intent, Problem } from "../../parts/basics.js";
import { Marked } from "../../parts/message.js";

export function Trial() {
  const [text, setText] = useState("");
  const [answer, setAnswer] = useState(/** @type {Tried | null} */ (null));
  const { run, failure } = useAction();
  const ask = () => run(async () => setAnswer(await post("try", { text })));
  return html`<form class="card padded stack" onSubmit=${submitting(ask)}>
    <h2>Try a message</h2>
    <div class="toolbar">
      <input
        class="grows"
        type="text"
        dir="auto"
        required
        maxlength="2000"
        aria-label="A message to try"
        value=${text}
        onInput=${withValue(setText)}
      />
      <button>Try</button>
    </div>
    <${Problem} failure=${failure} />
    <div class="tried stack" role="status">
      ${
        answer &&
        !failure &&
        html`<div class="intents"><${Intent} intent=${answer.intent} /></div>
          <p><${Marked} text=${answer.text} slots=${answer.slots} /></p>
          <p class="hint">
            ${percent(answer.confidence)}
            sure${answer.in_scope !== null && `, and ${percent(answer.in_scope)} that it is in scope`}.
          </p>`
      }
    </div>
  </form>`;
}

export function Model() {
  const { training, n_labelled, demo } = useStatus();
  const { run, failure } = useAction();
  const isRunning = training.state === "running";
  const start = (/** @type {string} */ route) => () => run(() => post(route).then(refresh));
  return html`<section class="card padded stack" aria-label="The model">
    <h2>The model</h2>
    <p class="hint" role="status">
      ${
        isRunning || training.saving
          ? `${training.saving ? "Training and saving" : "Training"}… You can go on labelling.`
          : training.n_labelled
            ? `Last trained on ${counted(training.n_labelled, "label")}.`
            : "Not trained yet."
      }
      ${training.saved && !training.saving && html` Last saved in <code>${training.saved}</code>`}
      ${demo && " This is the demo: download what you want to keep."}
    </p>
    ${isRunning && html`<progress aria-label="Training" value=${training.progress} />`}
    <${Problem} failure=${failure ?? (training.error && { message: training.error })} />
    <div class="actions">
      <button
        type="button"
        class="primary"
        disabled=${!n_labelled || training.saving}
        onClick=${start("save")}
      >
        Save the model
      </button>
      <button type="button" disabled=${!n_labelled || isRunning} onClick=${start("train")}>
        Train now
      </button>
    </div>
  </section>`;
}

/** @param {{agreement?: Progress["agreement"]}} props */
export function Labels({ agreement }) {
  const now = useStatus();
  /** @type {string[]} */
  const formats = useReply("formats").reply?.formats ?? ["csv"];
  const [format, setFormat] = useState("csv");
  const { run, failure } = useAction();
  return html`<section class="card padded stack" aria-label="The labels">
    <h2>The labels</h2>
    <p class="hint">
      ${number(now.n_labelled)} of ${counted(now.n_pool, "message")}, with ${number(now.n_held_out)}
      held out.
      ${agreement && ` People agree on ${percent(agreement.value)} of the ${number(agreement.n)} that two have answered (likely ${percent(agreement.low)} to ${percent(agreement.high)}).`}
    </p>
    ${
      now.annotators.length > 1 &&
      html`<ul class="people">
        ${now.annotators.map(({ name, n_labelled, active }) => html`<li><bdi>${name}</bdi> ${active && html`<span class="badge">here now</span>`} <span class="last">${number(n_labelled)}</span></li>`)}
      </ul>`
    }
    <${Problem} failure=${failure} />
    <div class="actions">
      <button
        type="button"
        disabled=${!now.n_labelled}
        onClick=${() => run(() => download(address("download", { format })))}
      >
        Download the labels
      </button>
      <select aria-label="Format" value=${format} onChange=${withValue(setFormat)}>
        ${formats.map((name) => html`<option value=${name}>${name}</option>`)}
      </select>
    </div>
  </section>`;
}

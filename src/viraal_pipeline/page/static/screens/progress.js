// Progress: how good the model is, whether to go on, and how to take the work away.
/** @import { Progress as Report, Result, Tried } from "../types.js" */
import { address, download, post } from "../core/api.js";
import { refresh, useStatus } from "../core/project.js";
import { useAction, useReply } from "../core/requests.js";
import { html, submitting, useState, withValue } from "../core/view.js";
import { counted, number, percent } from "../core/wording.js";
import { Intent, Problem, Waiting } from "../parts/basics.js";
import { Curve } from "../parts/curve.js";
import { Marked } from "../parts/message.js";

const HEADLINES = {
  intent_accuracy: "Intent right",
  intent_f1: "Intents found (F1)",
  slot_f1: "Slots found (F1)",
  frame_accuracy: "Everything right",
};

/** @param {{report: Report}} props */
function Scores({ report: { curve, advice, n_held_out } }) {
  const { multi_intent } = useStatus();
  const scores = curve.at(-1)?.scores ?? {};
  const shown = Object.entries(HEADLINES).filter(
    ([key]) => key in scores && (multi_intent || key !== "intent_f1"),
  );
  const [chosen, setChosen] = useState(0);
  if (!shown.length) {
    return html`<section class="card padded stack" aria-label="Scores">
      <h2 class="verdict">No score yet</h2>
      <p class="hint">
        On the Label screen, some messages come with no guess. They are held out from training, and
        measure the model. So far ${number(n_held_out)} of those have an answer. Scores appear after
        the next training, which starts by itself.
      </p>
      <div class="actions"><a class="button" href="#label">Go on labelling</a></div>
    </section>`;
  }
  const [metric, name] = shown[chosen] ?? shown[0];
  return html`<section class="card padded stack" aria-label="Scores">
    <div>
      <h2 class="verdict">${advice.verdict}</h2>
      <p class="hint">${advice.reason}</p>
    </div>
    <div class="tiles" role="group" aria-label="Which score to draw">
      ${shown.map(([key, title], i) => {
        const { value, low, high } = scores[key];
        return html`<button
          type="button"
          aria-pressed=${key === metric}
          onClick=${() => setChosen(i)}
        >
          <span>${title}</span> <b>${percent(value)}</b>
          <small>likely ${percent(low)} to ${percent(high)}</small>
        </button>`;
      })}
    </div>
    <${Curve} curve=${curve} metric=${metric} name=${name} />
  </section>`;
}

/** @param {{title: string, results: Result[]}} props */
function Results({ title, results }) {
  if (!results.length) return null;
  const share = (/** @type {Result} */ each) =>
    each.n_held_out ? each.n_found / each.n_held_out : 2;
  const row = (/** @type {Result} */ each) =>
    html`<tr>
      <th scope="row"><bdi>${each.name}</bdi></th>
      <td>${number(each.count)}</td>
      <td>
        ${
          each.n_held_out
            ? html`${each.n_found} of ${each.n_held_out}
                <progress aria-hidden="true" value=${each.n_found} max=${each.n_held_out} />`
            : html`<span class="hint">not measured yet</span>`
        }
      </td>
      <td>${each.n_false || ""}</td>
    </tr>`;
  return html`<div class="card padded">
    <table>
      <thead>
        <tr>
          ${[`${title}, weakest first`, "Labels", "Found, of those held out", "Given wrongly"].map((name) => html`<th scope="col">${name}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${results.toSorted((a, b) => share(a) - share(b) || a.count - b.count).map(row)}
      </tbody>
    </table>
  </div>`;
}

function Trial() {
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

function Model() {
  const { training, n_labelled } = useStatus();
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
      ${training.saved && !training.saving && html` Saved in <code>${training.saved}</code>`}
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

/** @param {{agreement?: Report["agreement"]}} props */
function Labels({ agreement }) {
  const now = useStatus();
  /** @type {string[]} */
  const formats = useReply("formats").reply?.formats ?? ["csv"];
  const [format, setFormat] = useState("csv");
  const { run, failure } = useAction();
  return html`<section class="card padded stack" aria-label="The labels">
    <h2>The labels</h2>
    <p class="hint">
      ${number(now.n_labelled)} of ${counted(now.n_pool, "message")} are labelled,
      ${number(now.n_held_out)} of them held out.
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

export function Progress() {
  const { version, training } = useStatus();
  const asked = useReply("progress", `${version} ${training.state} ${training.n_labelled}`);
  /** @type {Report | null} */
  const report = asked.reply;
  return html`<div class="progress">
    <div class="stack">
      <${Problem} failure=${asked.failure} retry=${asked.retry} />
      ${
        report
          ? html`<${Scores} report=${report} />
              <${Results} title="Intents" results=${report.intents} />
              <${Results} title="Slots" results=${report.slots} />`
          : !asked.failure && html`<${Waiting}>Working out the scores…<//>`
      }
    </div>
    <div class="stack"><${Trial} /><${Model} /><${Labels} agreement=${report?.agreement} /></div>
  </div>`;
}

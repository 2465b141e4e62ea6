// How good the model is, and whether to go on.
/** @import { Progress } from "../../types.js" */
import { useStatus } from "../../core/project.js";
import { html, useState } from "../../core/view.js";
import { counted, number, percent } from "../../core/wording.js";
import { Curve } from "./curve.js";

/** @type {[import("../../types.js").Metric, string][]} */
const HEADLINES = [
  ["intent_accuracy", "Intent right"],
  ["intent_f1", "Intents found (F1)"],
  ["slot_f1", "Slots found (F1)"],
  ["frame_accuracy", "Everything right"],
];
const HELD_OUT =
  "On the Label screen, some messages come with no guess. They are drawn at random and held out from training, so they measure the model fairly.";

/** @param {{threshold: NonNullable<Progress["threshold"]>}} props */
const Threshold = ({ threshold: { value, coverage, precision, simulated } }) =>
  html`<p class="hint">
    With a threshold of ${value.toFixed(2)}, a bot would answer ${percent(coverage)} of the
    messages, and be right on ${percent(precision)} of those.
    ${simulated && "That is an estimate, since few fairly drawn messages are out of scope."}
  </p>`;

/** @param {{report: Progress}} props */
export function Scores({ report }) {
  const { curve, advice, threshold } = report;
  const { multi_intent, n_held_out } = useStatus();
  const last = curve.at(-1);
  const shown = HEADLINES.flatMap(([metric, title]) => {
    const score = last?.[metric];
    return score && (multi_intent || metric !== "intent_f1") ? [{ metric, title, ...score }] : [];
  });
  const [chosen, setChosen] = useState(0);
  if (!last || !shown.length) {
    return html`<section class="card padded stack" aria-label="Scores">
      <h2 class="verdict">No score yet</h2>
      <p class="hint">
        ${HELD_OUT} So far, ${number(n_held_out)} of them have an answer. Scores appear after the
        next training, which starts by itself.
      </p>
      <div class="actions"><a class="button" href="#label">Go on labelling</a></div>
    </section>`;
  }
  const drawn = shown[chosen] ?? shown[0];
  const isFair = report.method === "held_out";
  return html`<section class="card padded stack" aria-label="Scores">
    <div>
      <h2 class="verdict">${isFair ? advice.verdict : "Go on: these scores are not fair yet."}</h2>
      <p class="hint">
        ${isFair ? advice.reason : `They come from the labels that you chose, which may flatter the model. ${HELD_OUT} So far, ${number(n_held_out)} have an answer.`}
      </p>
    </div>
    <div class="tiles" role="group" aria-label="Which score to draw">
      ${shown.map(
        (each, i) =>
          html`<button type="button" aria-pressed=${each === drawn} onClick=${() => setChosen(i)}>
            <span>${each.title}</span> <b>${percent(each.value)}</b>
            <small>likely ${percent(each.low)} to ${percent(each.high)}</small>
          </button>`,
      )}
    </div>
    ${
      isFair &&
      html`<${Curve} curve=${curve} metric=${drawn.metric} name=${drawn.title} />
        <p class="hint">
          Learnt from ${counted(last.n_labels, "label")}, and tried on
          ${counted(report.n_rows, "held-out message")}. The band shows where the true score likely
          lies.
        </p>
        ${threshold?.reached && html`<${Threshold} threshold=${threshold} />`}`
    }
  </section>`;
}

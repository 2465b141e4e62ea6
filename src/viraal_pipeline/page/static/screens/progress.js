// Progress: how good the model is, whether to go on, and how to take the work away.
/** @import { Progress as Report } from "../types.js" */
import { useStatus } from "../core/project.js";
import { useReply } from "../core/requests.js";
import { html } from "../core/view.js";
import { Problem, Waiting } from "../parts/basics.js";
import { Results } from "./progress/results.js";
import { Scores } from "./progress/scores.js";
import { Labels, Model, Trial } from "./progress/takeaway.js";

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
              <${Results} kind="intent" title="Intents" results=${report.intents} />
              <${Results} kind="slot" title="Slots" results=${report.slots} />`
          : !asked.failure && html`<${Waiting}>Working out the scores…<//>`
      }
    </div>
    <div class="stack"><${Trial} /><${Model} /><${Labels} agreement=${report?.agreement} /></div>
  </div>`;
}

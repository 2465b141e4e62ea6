// Review: labels that look wrong, all labels, and the names.
import { useStatus } from "../core/project.js";
import { html, useState } from "../core/view.js";
import { number } from "../core/wording.js";
import { Choice } from "../parts/basics.js";
import { Doubts } from "./review/doubts.js";
import { Labels, NO_FILTER } from "./review/labels.js";
import { Names } from "./review/names.js";

export function Review() {
  const { n_to_review } = useStatus();
  const [tab, setTab] = useState(n_to_review ? "doubts" : "labels");
  const [filter, setFilter] = useState(NO_FILTER);

  /** @type {(kind: string, name: string) => void} */
  function browse(kind, name) {
    setFilter({ ...NO_FILTER, [kind]: name });
    setTab("labels");
  }

  const tabs = [
    ["doubts", `To check (${number(n_to_review)})`],
    ["labels", "All labels"],
    ["names", "Intents and slots"],
  ];
  return html`<div class="column">
    <div class="toolbar">
      <${Choice} label="What to review" value=${tab} options=${tabs} onChange=${setTab} />
    </div>
    ${tab === "doubts" && html`<${Doubts} />`}
    ${tab === "labels" && html`<${Labels} filter=${filter} onFilter=${setFilter} />`}
    ${tab === "names" && html`<${Names} onBrowse=${browse} />`}
  </div>`;
}

// Conflicts and likely mistakes, one at a time.
/** @import { Doubt, Label } from "../../types.js" */
import { address } from "../../core/api.js";
import { isAnsweredSince, waiting } from "../../core/outbox.js";
import { useStatus } from "../../core/project.js";
import { useReply } from "../../core/requests.js";
import { html, useRef, useShared, useState } from "../../core/view.js";
import { counted } from "../../core/wording.js";
import { Empty, Problem, Waiting } from "../../parts/basics.js";
import { Editor } from "../../parts/editor.js";
import { useUndo } from "../../parts/news.js";
import { settle } from "./settle.js";

const REASONS = {
  conflict: "People disagree. This is the label that counts now",
  came_back: "An earlier answer came back, perhaps from an old sheet",
  doubt: "The model doubts this label, and may itself be wrong",
};

export function Doubts() {
  const { version, n_to_review } = useStatus();
  const [putOff, setPutOff] = useState(/** @type {string[]} */ ([]));
  const asked = useReply(address("review", { limit: 100 }), `${version} ${n_to_review}`);
  const undo = useUndo();
  useShared(waiting);
  /** @type {Doubt[]} */
  const all = (asked.reply?.items ?? []).filter(
    (/** @type {Doubt} */ { id }) => !isAnsweredSince(id, asked.askedAt),
  );
  // It stays as it is while it is shown, whatever the list does.
  const shown = useRef(/** @type {Doubt | undefined} */ (undefined));
  const item = (shown.current ??= all.find(({ id }) => !putOff.includes(id)));

  if (!item) {
    if (asked.failure) return html`<${Problem} failure=${asked.failure} retry=${asked.retry} />`;
    if (!asked.reply) return html`<${Waiting}>Looking for labels to check…<//>`;
    return html`<${Empty}
      title=${all.length ? `${counted(all.length, "label")} left for later` : "Nothing to check"}
    >
      <p>Labels come here when people disagree, or when the trained model doubts them.</p>
      ${all.length > 0 && html`<button type="button" onClick=${() => setPutOff([])}>Go through them again</button>`}
    <//>`;
  }

  /** @param {Label | null} label */
  const answer = (label) => {
    shown.current = undefined;
    settle(item, label, () => (shown.current = item));
  };
  return html`<${Editor}
    key=${item.id}
    text=${item}
    note=${REASONS[item.reason]}
    views=${item.views}
    skipName="Later"
    onSave=${answer}
    onUndo=${undo}
    onWithdraw=${() => answer(null)}
    onSkip=${() => ((shown.current = undefined), setPutOff([...putOff, item.id]))}
  />`;
}

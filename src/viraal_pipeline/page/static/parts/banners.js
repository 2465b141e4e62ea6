// What has gone wrong, what that means for the answers, and what to do.
/** @import { Children } from "../types.js" */
import { holdUp, refused, survivesReload, waiting, waitingAnswers } from "../core/outbox.js";
import { outage, status } from "../core/project.js";
import { html, useShared, useState } from "../core/view.js";
import { counted } from "../core/wording.js";
import { Icon, IconButton } from "./basics.js";

/** @param {{children: Children, onClose?: () => void}} props */
const Banner = ({ children, onClose }) =>
  html`<div class="banner" role="alert">
    <${Icon} name="warning" />
    <p>${children}</p>
    ${onClose && html`<${IconButton} icon="close" label="Dismiss" onClick=${onClose} />`}
  </div>`;

/** @param {{status: number, message: string}} failure */
function cause(failure) {
  if (failure.status === 0) {
    return html`<b>The server does not answer.</b> Check that <code>viraal label</code> still runs.`;
  }
  if (failure.status === 401) {
    return html`<b>This page lacks the right token.</b> Open the whole address that
      <code>viraal label</code> printed last.`;
  }
  return html`<b>${failure.message}</b>`;
}

export function Banners() {
  const [lost, held] = [useShared(outage), useShared(holdUp)];
  const failure = lost ?? held;
  const n = useShared(waiting).length && waitingAnswers().length;
  const isKept = useShared(survivesReload);
  const refusals = useShared(refused);
  const now = useShared(status);
  const [read, setRead] = useState(/** @type {string[]} */ ([]));

  const where = isKept ? "in this browser" : "in this tab: do not close it";
  const fate = n
    ? `${counted(n, "answer")} not saved yet, but kept ${where}. Saving goes on by itself.`
    : now && "Your answers so far are saved.";

  return html`<div class="banners">
    ${failure && html`<${Banner}>${cause(failure)} ${fate}<//>`}
    ${refusals.map(
      (refusal) =>
        html`<${Banner}
          onClose=${() => (refused.value = refusals.filter((each) => each !== refusal))}
        >
          <b>${counted(refusal.keys.length, "answer")} could not be saved.</b> ${refusal.reason}
        <//>`,
    )}
    ${now?.notices
      .filter((notice) => !read.includes(notice))
      .slice(0, 1)
      .map((notice) => html`<${Banner} onClose=${() => setRead([...read, notice])}>${notice}<//>`)}
  </div>`;
}

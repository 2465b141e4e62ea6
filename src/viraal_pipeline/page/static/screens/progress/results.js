// How each intent or slot type fares.
/** @import { Kind, Result, Text } from "../../types.js" */
import { address, call } from "../../core/api.js";
import { OUT_OF_SCOPE } from "../../core/names.js";
import { findMore } from "../../core/places.js";
import { useAction } from "../../core/requests.js";
import { html } from "../../core/view.js";
import { number } from "../../core/wording.js";
import { IconButton, Problem } from "../../parts/basics.js";

/** @param {{kind: Kind, title: string, results: Result[]}} props */
export function Results({ kind, title, results }) {
  const { run, failure } = useAction();
  if (!results.length) return null;

  /** @param {Result} result */
  async function search({ name, description }) {
    /** @type {{labels: Text[]}} */
    const { labels } = await call(address("labels", { [kind]: name, limit: 20 }));
    const examples = labels.filter(({ held_out }) => !held_out);
    findMore(
      examples.length ? { like: examples } : { words: description || name.replaceAll("_", " ") },
    );
  }

  /** @param {Result} each */
  const row = (each) =>
    html`<tr>
      <th scope="row"><bdi>${each.name === OUT_OF_SCOPE ? "Out of scope" : each.name}</bdi></th>
      <td>${number(each.count)}</td>
      <td>
        ${
          each.n_examples
            ? html`${each.n_found} of ${each.n_examples}
                <progress aria-hidden="true" value=${each.n_found} max=${each.n_examples} />`
            : html`<span class="hint">not measured yet</span>`
        }
      </td>
      <td>${each.n_false || ""}</td>
      ${kind === "intent" && html`<td><${IconButton} icon="search" label=${`Find more of ${each.name}`} onClick=${() => run(() => search(each))} /></td>`}
    </tr>`;
  const columns = [`${title}, weakest first`, "Labels", "Found when tried", "Given wrongly"];
  return html`<div class="card padded stack">
    <${Problem} failure=${failure} />
    <table>
      <thead>
        <tr>
          ${[...columns, ...(kind === "intent" ? ["More"] : [])].map((name) => html`<th scope="col">${name}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${results.map(row)}
      </tbody>
    </table>
  </div>`;
}

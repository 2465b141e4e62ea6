// Start: take a file, show what is in it, and get it ready.
import { canLabel, useStatus } from "../core/project.js";
import { html } from "../core/view.js";
import { counted, number } from "../core/wording.js";
import { Problem } from "../parts/basics.js";
import { Uploads } from "./start/upload.js";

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

const STEPS = [
  ["discover", "Discover", "See what people ask, in groups, and name the intents."],
  ["label", "Label", "Accept or mend the guesses. They get better as you go."],
  ["progress", "Progress", "See when the model is good enough, and save it."],
];

export function Start() {
  const now = useStatus();
  const isEmpty = now.state === "empty";
  /** @type {Record<string, string>} */
  const titles = {
    ready: `${counted(now.n_pool, "message")} to learn from`,
    failed: "The messages could not be made ready",
    empty: "Start with your users' messages",
  };
  return html`<div class="narrow stack">
    <${Uploads} isFirst=${isEmpty}
      ><div class="welcome">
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
                <a class="card" href=${`#${to}`}
                  ><b>${name}</b> <span class="hint">${does}</span></a
                >
              </li>`,
          )}
        </ol>`
      }
    <//>
  </div>`;
}

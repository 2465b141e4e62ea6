import { keepFocus, useKeys } from "../core/keys.js";
import { holdUp, waiting, waitingAnswers } from "../core/outbox.js";
import { place } from "../core/places.js";
import { annotator, outage, status } from "../core/project.js";
import { setting } from "../core/storage.js";
import { html, useRef, useShared, useState } from "../core/view.js";
import { number, percent } from "../core/wording.js";
import { Dialog, Icon, IconButton } from "./basics.js";
import { NameForm } from "./name.js";
import { Shortcuts } from "./shortcuts.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const theme = setting("theme", "system");
const showTheme = () => (document.documentElement.dataset.theme = theme.value);
theme.watch(showTheme);
showTheme();

function switchTheme() {
  const other = systemIsDark.matches ? "light" : "dark";
  theme.value = theme.value === other ? "system" : other;
}

function Saving() {
  const isWaiting = useShared(waiting).length > 0;
  const [failure, lost] = [useShared(holdUp), useShared(outage)];
  if (!isWaiting) return html`<span class="saving good"><${Icon} name="check" />All saved</span>`;
  if (!failure && !lost) return html`<span class="saving"><${Icon} name="wait" />Saving…</span>`;
  return html`<span class="saving bad"
    ><${Icon} name="warning" />${waitingAnswers().length} not saved</span
  >`;
}

/** @param {{screens: {to: string, title: string}[]}} props */
export function Header({ screens }) {
  const root = useRef(null);
  const now = useShared(status);
  const here = useShared(place);
  const name = useShared(annotator);
  const [dialog, setDialog] = useState("");
  const close = () => setDialog("");
  useKeys(root, { "?": () => setDialog("keys") });

  const work =
    now?.state === "encoding"
      ? `Reading ${percent(now.n_encoded / (now.n_to_encode || 1))}`
      : now?.training.state === "running" && `Training ${percent(now.training.progress)}`;

  return html`<header ref=${root}>
    <span class="brand"><img src="static/icon.svg" alt="" /><span>VirAAL</span></span>
    <nav aria-label="Screens" onMouseDown=${keepFocus}>
      ${screens.map(
        ({ to, title }) =>
          html`<a href=${`#${to}`} aria-current=${to === here ? "page" : undefined}>
            ${title}
            ${to === "review" && !!now?.n_to_review && html`<span class="badge">${number(now.n_to_review)}</span>`}
          </a>`,
      )}
    </nav>
    <div class="tools" onMouseDown=${keepFocus}>
      ${work && html`<span class="work">${work}</span>`}
      ${now && html`<span class="count"><b>${number(now.n_labelled)}</b> labelled</span><${Saving} />`}
      ${
        now &&
        name &&
        html`<button
          type="button"
          class="quiet"
          title="Change who is labelling"
          onClick=${() => setDialog("name")}
        >
          <${Icon} name="person" /><bdi class="clipped">${name}</bdi>
        </button>`
      }
      <${IconButton} icon="keys" label="All shortcuts (?)" onClick=${() => setDialog("keys")} />
      <${IconButton} icon="theme" label="Light or dark" onClick=${switchTheme} />
    </div>
    ${dialog === "keys" && html`<${Dialog} title="Shortcuts" wide onClose=${close}><${Shortcuts} /><//>`}
    ${dialog === "name" && html`<${Dialog} title="Who is labelling?" onClose=${close}><${NameForm} onDone=${close} /><//>`}
  </header>`;
}

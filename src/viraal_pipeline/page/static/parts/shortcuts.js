import { UNDO } from "../core/keys.js";
import { html } from "../core/view.js";

const SHORTCUTS = {
  "A message": [
    ["Enter", "Save what is shown"],
    ["1–9", "Pick an intent"],
    ["A–Z, /", "Find or make an intent"],
    ["0", "Out of scope: it fits no intent"],
    ["Space", "Skip: you cannot judge it"],
    [UNDO, "Undo an edit, or the last answer"],
    ["PgUp, PgDn", "Go through your last answers"],
    ["=", "Find more like it"],
  ],
  "Its slots": [
    ["←, →", "Select a word or a slot"],
    ["↑, ↓", "Go from slot to slot"],
    ["Shift ← →", "Select more or fewer words"],
    ["Shift ↑ ↓", "Move a slot's start"],
    ["1–9, A–Z", "Pick, find or make a type"],
    ["Del", "Remove the slot"],
    [".", "By letters or by words"],
    ["Alt", "Drag by letters"],
  ],
  "Groups and hits": [
    ["↑, ↓", "Go from message to message"],
    ["Space", "Tick or untick"],
    ["Shift ↑ ↓", "Go on, and tick or untick"],
    [UNDO.replace("Z", "A"), "Tick all in view, or none"],
    ["Enter", "Label the ticked ones"],
    ["←, →", "Go from group to group"],
    ["=", "Find more like those labelled"],
    ["Esc", "Go to the search box"],
  ],
};

export const Shortcuts = () =>
  html`<div class="shortcuts">
    ${Object.entries(SHORTCUTS).map(
      ([title, rows]) =>
        html`<div>
          <h3>${title}</h3>
          <dl>
            ${rows.map(
              ([keys, does]) =>
                html`<dt>${keys.split(", ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
                  <dd>${does}</dd>`,
            )}
          </dl>
        </div>`,
    )}
  </div>`;

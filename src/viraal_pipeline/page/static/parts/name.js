import { cleaned } from "../core/names.js";
import { annotator, useStatus } from "../core/project.js";
import { html, submitting, useEffect, useId, useRef, useState, withValue } from "../core/view.js";

/** @param {{onDone?: () => void}} props */
export function NameForm({ onDone }) {
  const id = useId();
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  const { annotators } = useStatus();
  const [name, setName] = useState(annotator.value);
  useEffect(() => (box.current?.focus(), box.current?.select()), []);

  function save() {
    if (!cleaned(name)) return;
    onDone?.();
    annotator.value = cleaned(name);
  }

  return html`<form class="stack" onSubmit=${submitting(save)}>
    <p class="hint">
      Your answers are kept under your name, so that several people can work at once.
    </p>
    <label class="field">
      Your name
      <input
        ref=${box}
        type="text"
        dir="auto"
        required
        maxlength="60"
        list=${id}
        value=${name}
        onInput=${withValue(setName)}
      />
    </label>
    <datalist id=${id}>${annotators.map((each) => html`<option value=${each.name} />`)}</datalist>
    <div class="actions"><button class="primary">Continue</button></div>
  </form>`;
}

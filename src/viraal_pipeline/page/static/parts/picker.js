// A list of intents or slot types. Number keys pick, letters filter, and a new name is made.
/** @import { Children } from "../types.js" */
import { isComposing, keepFocus, useKeys } from "../core/keys.js";
import { heirsOf, looksLike, matching, newName } from "../core/names.js";
import {
  classes,
  html,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  withValue,
} from "../core/view.js";
import { percent } from "../core/wording.js";
import { Icon } from "./basics.js";

/**
 * @typedef {object} Option
 * @property {string} name
 * @property {string} [description]
 * @property {string} [shown] in place of the name
 * @property {number} [confidence]
 * @property {string} [colour]
 * @property {boolean} [isNew]
 */

export const N_NUMBERED = 9;

/**
 * @param {object} props
 * @param {Children} props.title
 * @param {string} props.noun
 * @param {Option[]} props.options
 * @param {Option} [props.reserved] offered only when its name is typed
 * @param {Record<string, string[]>} props.givenUp
 * @param {string[]} props.chosen
 * @param {boolean} [props.several]
 * @param {(name: string) => void} props.onPick
 * @param {() => void} props.onLeave takes the focus back
 * @param {Children} [props.children]
 */
export function Picker({
  title,
  noun,
  options,
  reserved,
  givenUp,
  chosen,
  several,
  onPick,
  onLeave,
  children,
}) {
  const id = useId();
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [typed, setTyped] = useState("");
  const [active, setActive] = useState(0);
  const [isTyping, setTyping] = useState(false);

  const name = newName(typed);
  // A name that is only proposed must not catch the one that somebody types instead.
  const made = [...options.filter(({ isNew }) => !isNew), ...(reserved ? [reserved] : [])];
  const heirs = heirsOf(name, givenUp);
  const fitting = name ? matching(made, name) : options;
  /** @type {Option[]} */
  const rows = [
    ...heirs.map((heir) => ({ name: heir, description: `Took the place of ${name}` })),
    ...fitting.filter((row) => !heirs.includes(row.name)),
  ];
  if (name && !heirs.length && !rows.some((row) => looksLike(row.name, name)))
    rows.push({ name, isNew: true });

  /** @param {string} text */
  function type(text) {
    setTyped(text);
    setActive(0);
  }

  /** @param {Option} [row] */
  function leave(row) {
    type("");
    onLeave();
    if (row) onPick(row.name);
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (isComposing(event)) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) setActive((active + step + rows.length) % (rows.length || 1));
    else if (event.key === "Enter") leave(rows[active]);
    else if (event.key === "Escape") leave();
    else return;
    event.preventDefault();
  }

  useKeys(box, {
    ...Object.fromEntries(rows.slice(0, N_NUMBERED).map((row, i) => [i + 1, () => leave(row)])),
    "/": () => box.current?.focus(),
    Letter: () => (box.current?.focus(), false), // the letter then lands in the box
  });
  useLayoutEffect(() => {
    if (isTyping) document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [active, typed]);

  /** @type {(row: Option, i: number) => unknown} */
  const option = (row, i) =>
    html`<li
      id=${`${id}-${i}`}
      role="option"
      class=${classes(isTyping && i === active && "active")}
      aria-selected=${chosen.includes(row.name)}
      title=${row.description || row.name}
      onMouseDown=${keepFocus}
      onClick=${() => leave(row)}
    >
      <kbd class=${classes((isTyping ? i !== active : i >= N_NUMBERED) && "blank")}
        >${isTyping ? "↵" : i + 1}</kbd
      >
      ${row.colour && html`<span class=${`dot ${row.colour}`} />`}
      <span class="name">
        <bdi>${(row.shown ?? row.name).split(/(?<=_)/).map((part) => [part, html`<wbr />`])}</bdi>
        ${row.description && html`<small>${row.description}</small>`}
      </span>
      ${row.isNew && html`<span class="badge">new</span>`}
      ${(row.confidence ?? 0) >= 0.01 && html`<small>${percent(row.confidence ?? 0)}</small>`}
      <${Icon} name="check" />
    </li>`;

  return html`<section class="picker card" aria-labelledby=${`${id}-title`}>
    <h2 id=${`${id}-title`}>${title}</h2>
    <input
      ref=${box}
      type="text"
      role="combobox"
      dir="auto"
      aria-label=${`Find or make ${noun}`}
      aria-expanded=${rows.length > 0}
      aria-controls=${`${id}-list`}
      aria-autocomplete="list"
      aria-activedescendant=${isTyping && rows[active] ? `${id}-${active}` : undefined}
      placeholder=${options.length ? "Type a name, old or new" : "Type a name"}
      autocomplete="off"
      spellcheck=${false}
      maxlength="100"
      value=${typed}
      onInput=${withValue(type)}
      onKeyDown=${press}
      onFocus=${() => setTyping(true)}
      onBlur=${() => setTyping(false)}
    />
    <ul
      id=${`${id}-list`}
      role="listbox"
      tabindex="-1"
      hidden=${!rows.length}
      aria-labelledby=${`${id}-title`}
      aria-multiselectable=${several}
    >
      ${rows.map(option)}
    </ul>
    ${!rows.length && html`<p class="hint">There is none yet. Just start typing a name, and press Enter to make it.</p>`}
    ${children && html`<div class="foot">${children}</div>`}
  </section>`;
}

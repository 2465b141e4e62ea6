// Shortcuts. None fires while somebody types, and a key that is held down acts once.
import { useLayoutEffect, useRef } from "./view.js";

export const UNDO = /Mac|iP/.test(navigator.platform) ? "⌘Z" : "Ctrl Z";

/** Nobody reads a text in less, so a key that comes sooner was meant for the one before. */
const GLANCE_MS = 200;

const TEXT_BOXES = "textarea, select, input:not([type=checkbox], [type=radio], [type=file])";
/** @type {Record<string, string>} The controls that have a use of their own for a key. */
const OWNERS = {
  Enter: "button, a, summary, [type=file]",
  Space: "button, summary, input",
  ArrowLeft: "[type=radio]",
  ArrowRight: "[type=radio]",
  ArrowUp: "[type=radio]",
  ArrowDown: "[type=radio]",
};

/**
 * Safari ends a composition before it tells of the key that did so, and marks that with 229.
 * @param {KeyboardEvent} event
 */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/**
 * Such as `Enter`, `Shift+ArrowLeft`, `Ctrl+z`, `3`, or `Letter` for any letter.
 * @param {KeyboardEvent} event
 */
function nameOf({ key, code, ctrlKey, metaKey, altKey, shiftKey }) {
  const isLatin = /^[a-z]$/i.test(key);
  if (altKey) return "";
  if (ctrlKey || metaKey) {
    return shiftKey ? "" : `Ctrl+${(isLatin ? key : code.replace("Key", "")).toLowerCase()}`;
  }
  // On a French keyboard, the top row gives digits only with Shift.
  if (/^Digit\d$/.test(code) && !shiftKey) return code.slice(-1);
  if (/^\p{L}$/u.test(key)) return "Letter";
  if (key === " ") return "Space";
  return shiftKey && key.length > 1 ? `Shift+${key}` : key;
}

/**
 * Binds keys while `root` is on the page and no dialog covers it. An action that returns false
 * leaves the key to the browser.
 * @param {{current: Element | null}} root
 * @param {Record<string, (() => unknown) | undefined | null | false>} actions
 * @param {GlobalEventHandlers} listener
 */
export function useKeys(root, actions, listener = document) {
  const latest = useRef(actions);
  latest.current = actions;

  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    function press(event) {
      const target = /** @type {Element} */ (event.target);
      if (event.defaultPrevented || isComposing(event) || target.matches(TEXT_BOXES)) return;
      if (root.current?.closest("dialog") !== document.querySelector("dialog[open]")) return;
      const name = nameOf(event);
      const action = latest.current[name];
      if (!action || (name in OWNERS && target.matches(OWNERS[name]))) return;
      const isHeld = event.repeat && !name.includes("Arrow");
      if (isHeld || action() !== false) event.preventDefault();
    }
    listener.addEventListener("keydown", press);
    return () => listener.removeEventListener("keydown", press);
  }, []);
}

/** Returns a function that says whether the component has been there long enough to be seen. */
export function useGlance() {
  const since = useRef(performance.now());
  return () => performance.now() - since.current >= GLANCE_MS;
}

/** Buttons too act once for a held key or a double click. */
export function ignoreRepeats() {
  /** @type {(event: Event, isRepeat: boolean) => void} */
  const ignore = (event, isRepeat) => {
    if (!isRepeat || !(/** @type {Element} */ (event.target).closest("button, [role=option]"))) {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", (key) => ignore(key, key.repeat && key.key === "Enter"), true);
  addEventListener("click", (click) => ignore(click, click.detail > 1), true);
  // Or the button would keep the focus, and take the Enter that is meant for the next message.
  addEventListener("mousedown", (press) => ignore(press, press.detail > 1), true);
}

/**
 * An `onMouseDown` that leaves the focus, and so the meaning of Enter, where it is.
 * @param {Event} event
 */
export const keepFocus = (event) => event.preventDefault();

/**
 * Moves the focus to the next or last of some elements, going round at the ends. Returns it.
 * @param {Element | null | undefined} root
 * @param {string} selector
 * @param {number} direction
 */
export function focusNext(root, selector, direction) {
  const all = /** @type {HTMLElement[]} */ ([...(root?.querySelectorAll(selector) ?? [])]);
  const at = all.findIndex((each) => each === document.activeElement);
  const next = all.at(at < 0 ? Math.min(direction, 0) : (at + direction) % all.length);
  next?.focus();
  return next;
}

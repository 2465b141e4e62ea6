// How to read a file, where its name and header do not tell.
/** @import { Failure } from "../../core/api.js" */
import { html, submitting, useId, useState, withValue } from "../../core/view.js";

/** @typedef {Record<string, string>} Options */

const ENCODINGS = {
  "": "Unicode (UTF-8)",
  cp1252: "Western European (Excel's CSV on Windows)",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1256: "Arabic",
  gb18030: "Chinese, simplified",
  cp950: "Chinese, traditional",
  cp932: "Japanese",
  cp949: "Korean",
  "utf-16": "Unicode (UTF-16)",
};
const USUAL = ["text_column", "intent_column", "keep_column", "encoding"];
/** As a refusal advises one: `--flag value (option)`, the value perhaps quoted or left out. */
const FLAG = /--[\w-]+ (?:('[^']*'|[^\s(]\S*) )?\((\w+)(?:, keep_value)?\)/g;
const FLAGS = new RegExp(`(?:${FLAG.source} ?)+`, "g");

/**
 * The options after a refusal's advice is taken.
 * @param {Options} given
 * @param {string} flags
 */
function advised(given, flags) {
  const options = { ...given };
  for (const [, quoted = "", name] of flags.matchAll(FLAG)) {
    const value = quoted.replace(/^'(.*)'$/, "$1");
    if (name === "keep_column") [options.keep_column, options.keep_value] = value.split(/=(.*)/);
    else if (name === "ignore_columns" && options[name]) options[name] += `,${value}`;
    else options[name] = value;
  }
  return options;
}

/**
 * The readers' refusals speak of flags. The two commonest are put in other words.
 * @param {string} message
 * @param {string} name of the file
 */
export function plainly(message, name) {
  if (message.includes("--text-column NAME"))
    return `Which column of ${name} holds the messages? Choose it below.`;
  if (!message.includes("--encoding")) return message;
  return `Some characters of ${name} cannot be read. Choose its alphabet below, or save it as UTF-8.`;
}

/**
 * @param {object} props
 * @param {Options} props.given
 * @param {string[]} props.columns empty if they are not known
 * @param {Failure | null} props.failure
 * @param {(options: Options) => void} props.onRead
 */
export function ReadOptions({ given, columns, failure, onRead }) {
  const id = useId();
  const [options, setOptions] = useState(given);
  const bound = (/** @type {string} */ name) => ({
    value: options[name] ?? "",
    onInput: withValue((value) => setOptions({ ...options, [name]: value })),
  });

  /** @type {(name: string, label: string, hint?: string) => unknown} */
  const box = (name, label, hint) =>
    html`<label class="field">
      ${label} <input type="text" dir="auto" placeholder=${hint} ...${bound(name)} />
    </label>`;

  /** @type {(name: string, label: string, choices: [string, string][]) => unknown} */
  const select = (name, label, choices) =>
    html`<div class="field">
      <label for=${id + name}>${label}</label>
      <select id=${id + name} ...${bound(name)}>
        ${choices.map(([value, shown]) => html`<option value=${value}>${shown}</option>`)}
      </select>
    </div>`;

  /** @type {(name: string, label: string, none: string) => unknown} */
  const column = (name, label, none) =>
    columns.length
      ? select(name, label, [
          ["", none],
          ...columns.map((each) => /** @type {[string, string]} */ ([each, each])),
        ])
      : box(name, label, "A column's name");

  const message = failure?.message ?? "";
  // A value in capitals stands for one that only a person knows.
  const ready = [...new Set(message.match(FLAGS))].filter(
    (flags) =>
      [...flags.matchAll(FLAG)].every(([, value]) => value && !/^[A-Z]+$/.test(value)) &&
      plainly(message, "") === message,
  );
  const named = [...message.matchAll(FLAG)].map(([, , name]) => name);
  const rare = [...new Set([...named, ...Object.keys(given)])].filter(
    (name) => ![...USUAL, "keep_value"].includes(name),
  );
  return html`<details class="card padded" open=${!!failure}>
    <summary>Read it another way: choose the columns, or only some rows</summary>
    <form class="stack" onSubmit=${submitting(() => onRead(options))}>
      <div class="fields">
        ${column("text_column", "The messages", failure ? "Choose a column" : "As found")}
        ${column("intent_column", "Their intents, if any", "As found")}
        ${column("keep_column", "Only the rows where", "All rows")}
        ${box("keep_value", "has the value", "Such as: customer")}
        ${select("encoding", "Alphabet", Object.entries(ENCODINGS))}
        ${rare.map((name) => box(name, name === "columns" ? "With no header, its columns are" : name, name === "columns" ? "Such as: text,intent" : ""))}
      </div>
      <div class="actions">
        <button class="primary">Read the file again</button>
        ${ready.map((flags) => html`<button type="button" onClick=${() => onRead(advised(options, flags))}>Use <code>${flags.replace(/ \([\w, ]+\)/g, "")}</code></button>`)}
      </div>
    </form>
  </details>`;
}

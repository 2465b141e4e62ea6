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
/** Offered once a refusal advises their flag. */
const RARE = {
  "--from": "format",
  "--columns": "columns",
  "--records": "records",
  "--ignore-column": "ignore_columns",
  "--slots-column": "slots_column",
  "--span-keys": "span_keys",
  "--offsets": "offsets",
  "--overlaps": "overlaps",
  "--brackets": "brackets",
  "--one-hot": "one_hot",
};

/**
 * The readers' refusals speak of flags. The two commonest are put in other words.
 * @param {Failure} failure
 * @param {string} name of the file
 */
export function plainly({ message, columns }, name) {
  if (columns.length) return `Which column of ${name} holds the messages? Choose it below.`;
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

  function read() {
    const used = [options.text_column, options.intent_column, options.keep_column];
    const unused = options.text_column ? columns.filter((name) => !used.includes(name)) : [];
    onRead(unused.length ? { ...options, ignore_columns: unused.join(",") } : options);
  }

  const advised = Object.entries(RARE).filter(
    ([flag, name]) => failure?.message.includes(flag) || (given[name] && !columns.length),
  );
  return html`<details class="card padded" open=${!!failure}>
    <summary>Read it another way: choose the columns, or only some rows</summary>
    <form class="stack" onSubmit=${submitting(read)}>
      <div class="fields">
        ${column("text_column", "The messages", "Choose a column")}
        ${column("intent_column", "Their intents, if any", "None")}
        ${column("keep_column", "Only the rows where", "All rows")}
        ${box("keep_value", "has the value", "Such as: customer")}
        ${select("encoding", "Alphabet", Object.entries(ENCODINGS))}
        ${advised.map(([flag, name]) => (name === "columns" ? box(name, "Its columns, if it has no header", "Such as: text,intent") : box(name, `The value of ${flag}`)))}
      </div>
      <div class="actions"><button class="primary">Read the file again</button></div>
    </form>
  </details>`;
}

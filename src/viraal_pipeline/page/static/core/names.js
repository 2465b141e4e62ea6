// Names of intents and slot types. An intent is one string: its names joined, or out of scope.

export const OUT_OF_SCOPE = "out_of_scope";
const JOINER = "#";

/** @param {string | null} intent */
export const namesOf = (intent) =>
  intent?.split(JOINER).filter((name) => name && name !== OUT_OF_SCOPE) ?? [];

/** @param {string} intent */
export const inWords = (intent) => namesOf(intent).join(" and ") || "out of scope";

/**
 * The intent after a name is picked. Of several, a name that is there already is taken out.
 * @param {string | null} intent
 * @param {string} name
 * @param {boolean} allowsSeveral
 */
export function withName(intent, name, allowsSeveral) {
  if (!allowsSeveral || name === OUT_OF_SCOPE) return name;
  const names = namesOf(intent);
  const now = names.includes(name) ? names.filter((each) => each !== name) : [...names, name];
  return now.sort().join(JOINER) || null;
}

/** @param {string} name */
export const cleaned = (name) =>
  name
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim()
    .normalize("NFC");

/** @param {string} typed */
export const newName = (typed) => cleaned(typed.replaceAll(JOINER, " "));

/**
 * Its words, without case and accents: `payBill`, `pay_bill` and `Pay bill` are alike.
 * @param {string} text
 */
const wordsOf = (text) =>
  text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .split(/[\s_./,:#-]+/)
    .filter(Boolean);

/** @type {(one: string, other: string) => boolean} */
export const looksLike = (one, other) => wordsOf(one).join("") === wordsOf(other).join("");

/**
 * A name made of a phrase, such as a group's.
 * @param {string} phrase
 */
export const nameFrom = (phrase) =>
  (phrase.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join("_");

/**
 * Those that fit what was typed, the closest first, and else in their order.
 * @template {{name: string, description?: string}} T
 * @param {T[]} options
 * @param {string} typed
 */
export function matching(options, typed) {
  const asked = wordsOf(typed);
  if (!asked.length) return options;
  const whole = asked.join("");
  const start = (/** @type {string[]} */ words) =>
    asked.every((part) => words.some((word) => word.startsWith(part)));
  const distance = (/** @type {T} */ { name, description = "" }) => {
    const words = wordsOf(name);
    return [
      words.join("") === whole,
      words.join("").startsWith(whole),
      start(words),
      words.map((word) => word[0]).join("") === whole,
      words.join("").includes(whole),
      start([...words, ...wordsOf(description)]),
    ].indexOf(true);
  };
  return options
    .map((option) => ({ option, far: distance(option) }))
    .filter(({ far }) => far >= 0)
    .sort((a, b) => a.far - b.far)
    .map(({ option }) => option);
}

/**
 * These names in their order, then the rest of the known ones.
 * @param {string[]} first
 * @param {{name: string, description: string}[]} known
 */
export function offered(first, known) {
  const descriptions = new Map(known.map(({ name, description }) => [name, description]));
  return [...new Set([...first, ...descriptions.keys()])].map((name) => ({
    name,
    description: descriptions.get(name) ?? "",
  }));
}

/** @type {<T extends {name: string}>(named: T[]) => T[]} */
export const byName = (named) => named.toSorted((a, b) => a.name.localeCompare(b.name));

/**
 * What became of a name, if it was renamed or split.
 * @param {string} name
 * @param {Record<string, string[]>} givenUp
 */
export const heirsOf = (name, givenUp) =>
  Object.entries(givenUp).find(([old]) => old.toLowerCase() === name.toLowerCase())?.[1] ?? [];

// Which screen is shown. A search stays out of the address, and so of the browser's history.
/** @import { Text } from "../types.js" */
import { Shared } from "./view.js";

export const place = new Shared(location.hash.slice(1));
addEventListener("hashchange", () => (place.value = location.hash.slice(1)));

/** @param {string} to */
export function go(to) {
  place.value = location.hash = to;
}

export const NO_SEARCH = {
  words: "",
  mode: "meaning",
  like: /** @type {Text[]} */ ([]),
  unlike: /** @type {string[]} */ ([]),
};
export const search = new Shared(NO_SEARCH);

/** @param {Text} text */
export function findMoreLike(text) {
  search.value = { ...NO_SEARCH, like: [text] };
  go("search");
}

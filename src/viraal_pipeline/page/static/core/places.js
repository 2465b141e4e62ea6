// Which screen is shown. A search stays out of the address, and so of the browser's history.
/** @import { Text } from "../types.js" */
import { Shared } from "./view.js";

export const place = new Shared(location.hash.slice(1));
addEventListener("hashchange", () => (place.value = location.hash.slice(1)));

export const NO_SEARCH = {
  words: "",
  mode: "meaning",
  like: /** @type {Text[]} */ ([]),
  unlike: /** @type {string[]} */ ([]),
};
export const search = new Shared(NO_SEARCH);

/** @param {Partial<typeof NO_SEARCH>} query */
export function findMore(query) {
  search.value = { ...NO_SEARCH, ...query };
  place.value = location.hash = "search";
}

/** @param {Text} text */
export const findMoreLike = (text) => findMore({ like: [text] });

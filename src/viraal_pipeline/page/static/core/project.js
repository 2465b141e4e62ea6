// What the page knows of the project, kept fresh.
/** @import { Scheme, Status } from "../types.js" */
/** @import { Failure } from "./api.js" */
import { address, asFailure, call } from "./api.js";
import { setting } from "./storage.js";
import { Shared, useShared } from "./view.js";

export const annotator = setting("annotator", "");
export const status = new Shared(/** @type {Status | null} */ (null));
export const scheme = new Shared(
  /** @type {Scheme} */ ({
    intents: [],
    slots: [],
    n_out_of_scope: 0,
    given_up: { intents: {}, slots: {} },
  }),
);
/** Why the server is out of reach, while it is. */
export const outage = new Shared(/** @type {Failure | null} */ (null));

let schemeVersion = "";
let nAsked = 0;
let timer = 0;

/** Asks now, and from then on every other second. */
export async function refresh() {
  const turn = ++nAsked;
  clearTimeout(timer);
  try {
    const signal = AbortSignal.timeout(15_000);
    /** @type {Status} */
    const now = await call(address("status", { annotator: annotator.value }), { signal });
    const isNews = now.version !== schemeVersion && now.state !== "failed";
    const names = isNews ? await call("scheme", { signal }).catch(() => null) : null;
    if (turn !== nAsked) return;
    if (status.value && status.value.workspace !== now.workspace) return location.reload();
    if (names) [scheme.value, schemeVersion] = [names, now.version];
    outage.value = null;
    status.value = now;
  } catch (error) {
    if (turn !== nAsked) return;
    outage.value = asFailure(error);
  }
  timer = setTimeout(refresh, status.value?.state === "ready" ? 2000 : 700);
}

/** For the screens, which are drawn only once the server has answered. */
export const useStatus = () => /** @type {Status} */ (useShared(status));

/** @param {Status} now */
export const canLabel = ({ state }) => state === "encoding" || state === "ready";

/**
 * Offers new names at once, before the server has heard of them.
 * @param {string[]} intents
 * @param {string[]} slots
 */
export function learnNames(intents, slots) {
  const known = scheme.value;
  /** @type {(old: Scheme["intents"], used: string[]) => Scheme["intents"]} */
  const added = (old, used) => [
    ...old,
    ...[...new Set(used)]
      .filter((name) => !old.some((each) => each.name === name))
      .map((name) => ({ name, description: "", count: 0 })),
  ];
  scheme.value = {
    ...known,
    intents: added(known.intents, intents),
    slots: added(known.slots, slots),
  };
}

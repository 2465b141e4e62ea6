// Requests as components need them.
/** @import { Failure } from "./api.js" */
import { asFailure, call } from "./api.js";
import { outage } from "./project.js";
import { useEffect, useRef, useShared, useState } from "./view.js";

/**
 * The route's reply. It is asked for again when `version` changes or the server comes back, and
 * the last one stays meanwhile; `isFresh` says whether it is of this route.
 * @param {string | null} route
 * @param {unknown} [version]
 */
export function useReply(route, version) {
  const [last, setLast] = useState({ route, reply: /** @type {any} */ (null), askedAt: 0 });
  const [failure, setFailure] = useState(/** @type {Failure | null} */ (null));
  const [nTries, setTries] = useState(0);
  const isOut = useShared(outage) !== null;
  const newest = useRef({ route, version });
  const asking = useRef(/** @type {{route: string} | null} */ (null));
  const retry = () => setTries((n) => n + 1);
  newest.current = { route, version };

  useEffect(() => {
    // A slow reply is waited for, or a busy team's changes would put it off for ever.
    if (route === null || (asking.current?.route === route && !isOut)) return;
    const mine = (asking.current = { route });
    const settle = (/** @type {() => void} */ take) => {
      if (asking.current !== mine) return;
      asking.current = null;
      take();
      if (newest.current.version !== version) retry();
    };
    const askedAt = performance.now();
    call(route).then(
      (reply) => settle(() => (setLast({ route, reply, askedAt }), setFailure(null))),
      (error) => settle(() => setFailure(asFailure(error))),
    );
  }, [route, version, nTries, isOut]);

  return { ...last, isFresh: !!last.reply && last.route === route, failure, retry };
}

/** Runs one request at a time for a button or a form, and keeps its failure. */
export function useAction() {
  const [isBusy, setBusy] = useState(false);
  const [failure, setFailure] = useState(/** @type {Failure | null} */ (null));

  /** @param {() => Promise<unknown>} action */
  async function run(action) {
    if (isBusy) return;
    setBusy(true);
    setFailure(null);
    try {
      await action();
    } catch (error) {
      setFailure(asFailure(error));
    } finally {
      setBusy(false);
    }
  }

  return { run, isBusy, failure };
}

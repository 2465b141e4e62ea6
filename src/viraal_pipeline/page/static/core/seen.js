import { useLayoutEffect, useState } from "./view.js";

/**
 * The `data-id` of each element under `root` that has been on the screen. Only these may be
 * labelled together.
 * @param {{current: Element | null}} root
 * @param {unknown} rows changes when the elements do
 */
export function useSeen(root, rows) {
  const [seen, setSeen] = useState(/** @type {Set<string>} */ (new Set()));

  useLayoutEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        const ids = entries
          // A long text may never fit.
          .filter((entry) => entry.intersectionRatio >= 0.8 || entry.intersectionRect.height > 200)
          .map(({ target }) => target.getAttribute("data-id") ?? "");
        if (ids.length) setSeen((before) => new Set([...before, ...ids]));
      },
      { threshold: [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1] },
    );
    for (const row of root.current?.querySelectorAll("[data-id]") ?? []) observer.observe(row);
    return () => observer.disconnect();
  }, [rows]);

  return seen;
}

import { useLayoutEffect, useState } from "./view.js";

/**
 * The `data-id` of each element under `root` that has been on the screen. Only these may be
 * labelled together.
 * @param {{current: Element | null}} root
 * @param {unknown} rows changes when the elements do
 * @param {number} stayMs how long one must stay there, for a list that is long enough to fly past
 */
export function useSeen(root, rows, stayMs = 0) {
  const [seen, setSeen] = useState(/** @type {Set<string>} */ (new Set()));

  useLayoutEffect(() => {
    /** @type {Map<string, number>} The timer of each that is in view. */
    const inView = new Map();
    /** @param {IntersectionObserverEntry} entry */
    function note({ target, intersectionRatio, intersectionRect }) {
      const id = target.getAttribute("data-id") ?? "";
      const count = () => setSeen((before) => new Set(before).add(id));
      // A long text may never fit.
      if (intersectionRatio < 0.8 && intersectionRect.height < 200) {
        clearTimeout(inView.get(id));
        inView.delete(id);
      } else if (!stayMs) count();
      else if (!inView.has(id)) inView.set(id, setTimeout(count, stayMs));
    }
    const observer = new IntersectionObserver((entries) => entries.forEach(note), {
      threshold: [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1],
    });
    for (const row of root.current?.querySelectorAll("[data-id]") ?? []) observer.observe(row);
    return () => observer.disconnect();
  }, [rows]);

  return seen;
}

// A learning curve, with its interval as a band.
/** @import { Metric, Point } from "../../types.js" */
import { html } from "../../core/view.js";
import { number, percent } from "../../core/wording.js";

const [WIDTH, HEIGHT] = [760, 220];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, 24, 10, 42];

/**
 * Round values, from 0 to `most` or just past it.
 * @param {number} most
 */
function ticksTo(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 6, 1)));
  const step = power * ([1, 2, 5].find((each) => most / (each * power) <= 6) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => i * step);
}

/** @param {{curve: Point[], metric: Metric, name: string}} props */
export function Curve({ curve, metric, name }) {
  const points = curve.flatMap(({ n_labels: n, [metric]: score }) =>
    score ? [{ n, ...score }] : [],
  );
  const across = ticksTo(Math.max(...points.map(({ n }) => n), 1));
  const lowest = Math.min(...points.map(({ low }) => low));
  const step = lowest >= 0.6 ? 10 : 20;
  const floor = Math.min(Math.floor((100 * lowest) / step) * step, 80);
  const up = Array.from({ length: (100 - floor) / step + 1 }, (_, i) => (floor + i * step) / 100);

  const x = (/** @type {number} */ n) =>
    LEFT + (n / across[across.length - 1]) * (WIDTH - LEFT - RIGHT);
  const y = (/** @type {number} */ share) =>
    TOP + ((1 - share) / (1 - up[0])) * (HEIGHT - TOP - BOTTOM);
  const line = (/** @type {"value" | "low" | "high"} */ key) =>
    points.map((each) => `${x(each.n)},${y(each[key])}`);
  const inWords = points.map(
    ({ n, value, low, high }) =>
      `${percent(value)} (${percent(low)} to ${percent(high)}) at ${number(n)} labels`,
  );

  return html`<svg
    class="curve"
    viewBox=${`0 0 ${WIDTH} ${HEIGHT}`}
    role="img"
    aria-label=${`${name}: ${inWords.join("; ")}`}
  >
    ${up.map(
      (share) =>
        html`<path class="grid" d=${`M${LEFT} ${y(share)}H${WIDTH - RIGHT}`} />
          <text x=${LEFT - 8} y=${y(share) + 4} text-anchor="end">${percent(share)}</text>`,
    )}
    ${across.map((n) => html`<text x=${x(n)} y=${HEIGHT - BOTTOM + 18} text-anchor="middle">${number(n)}</text>`)}
    <text x=${(WIDTH + LEFT) / 2} y=${HEIGHT - 4} text-anchor="middle">Labels learnt from</text>
    <polygon class="band" points=${[...line("high"), ...line("low").reverse()].join(" ")} />
    <polyline class="line" points=${line("value").join(" ")} />
    ${points.map(
      ({ n, value, low, high }, i) =>
        html`<path class="range" d=${`M${x(n)} ${y(low)}V${y(high)}`} />
          <circle cx=${x(n)} cy=${y(value)} r="4.5"><title>${inWords[i]}</title></circle>`,
    )}
  </svg>`;
}

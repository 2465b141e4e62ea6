/** @import { Children, Ranked } from "../types.js" */
import { byName, heirsOf, namesOf, offered, OUT_OF_SCOPE, withName } from "../core/names.js";
import { scheme, useStatus } from "../core/project.js";
import { html, useRef, useShared } from "../core/view.js";
import { N_NUMBERED, Picker } from "./picker.js";

/**
 * @param {object} props
 * @param {string | null} props.intent
 * @param {(string | null)[]} props.likely the intents to offer first
 * @param {Ranked[]} [props.ranking]
 * @param {string} [props.suggested] a new name to offer
 * @param {(intent: string | null) => void} props.onChange
 * @param {() => void} props.onLeave
 * @param {Children} [props.children]
 */
export function IntentPicker({ intent, likely, ranking = [], suggested, onChange, ...rest }) {
  const several = useStatus().multi_intent;
  const { intents: known, given_up } = useShared(scheme);
  const parts = (/** @type {string | null} */ each) =>
    several || each === OUT_OF_SCOPE ? namesOf(each) : each ? [each] : [];
  const first = [...likely, ...ranking.map((each) => each.intent)].flatMap(parts);

  const commonest = known.toSorted((a, b) => b.count - a.count).map(({ name }) => name);
  const likeliest = [
    ...parts(intent),
    ...(suggested && !heirsOf(suggested, given_up.intents).length ? [suggested] : []),
    ...first,
    ...commonest,
  ];

  // The order is settled once, so that no number changes its meaning under somebody's finger.
  const order = useRef([...new Set(likeliest)].slice(0, N_NUMBERED));
  order.current = offered(order.current, byName(known)).map(({ name }) => name);
  const options = offered([...order.current, ...parts(intent)], known).map((option) => ({
    ...option,
    confidence: ranking.find((each) => each.intent === option.name)?.confidence,
    isNew: !first.includes(option.name) && !known.some(({ name }) => name === option.name),
  }));

  return html`<${Picker}
    title=${several ? "Intents: pick all that fit" : "Intent"}
    noun="an intent"
    options=${options}
    reserved=${{ name: OUT_OF_SCOPE, shown: "Out of scope" }}
    givenUp=${given_up.intents}
    chosen=${parts(intent)}
    several=${several}
    onPick=${(/** @type {string} */ name) => onChange(withName(intent, name, several))}
    ...${rest}
  />`;
}

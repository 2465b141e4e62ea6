// Discover: the pool in groups, each of which can be named and labelled in one step.
/** @import { Group, Text } from "../types.js" */
import { address } from "../core/api.js";
import { useKeys } from "../core/keys.js";
import { nameFrom } from "../core/names.js";
import { isAnsweredSince } from "../core/outbox.js";
import { useStatus } from "../core/project.js";
import { useReply } from "../core/requests.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../core/view.js";
import { counted, number, percent } from "../core/wording.js";
import { Choice, Empty, Icon, Problem, Waiting } from "../parts/basics.js";
import { Checklist } from "../parts/checklist.js";

const PAGE = 100;
const N_WORTH_A_NAME = 3; // so many left out of a group may well be another intent

/** An id alone may stand for another group once the pool has been grouped anew. */
const keyOf = (/** @type {Group} */ { id, name }) => `${id} ${name}`;

/** @param {{unknown: boolean, onUnknown: (unknown: boolean) => void}} props */
function Groups({ unknown, onUnknown }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const now = useStatus();
  const [limit, setLimit] = useState(PAGE);
  const asked = useReply(address("groups", { unknown, limit }), `${now.version} ${now.state}`);
  /** @type {{state: string, total: number, groups: Group[]} | null} */
  const reply = asked.reply;
  const groups = reply?.groups ?? [];
  const isWorking = !reply || reply.state === "working";
  // The group as it was opened: its texts must not change while somebody reads them.
  const [open, setOpen] = useState(
    /** @type {{group: Group, since: number, isRest?: boolean} | null} */ (null),
  );
  const [isThrough, setThrough] = useState(false);
  const [named, setNamed] = useState(/** @type {Record<string, string>} */ ({}));
  const at = groups.findIndex((group) => open && keyOf(group) === keyOf(open.group));
  const isNamed = (/** @type {Group} */ group) =>
    keyOf(group) in named || (!unknown && group.n_labelled > 0);

  /** @type {(group: Group | undefined, isRest?: boolean) => void} */
  function show(group, isRest) {
    setThrough(!group && groups.length > 0);
    if (!group) return setOpen(null);
    const left = (/** @type {Text[]} */ texts) =>
      texts.filter(({ id }) => !isAnsweredSince(id, isRest ? (open?.since ?? 0) : asked.askedAt));
    const [typical, borderline] = [left(group.typical), left(group.borderline)];
    setOpen({ group: { ...group, typical, borderline }, since: performance.now(), isRest });
  }

  const onwards = () => show(groups[isThrough ? 0 : at + 1]);
  const back = () => show(groups.at(isThrough ? -1 : Math.max(at - 1, 0)));

  useEffect(() => {
    if (!open && !isThrough) show(groups.find((group) => !isNamed(group)) ?? groups[0]);
    const timer = reply?.state === "working" ? setTimeout(asked.retry, 700) : 0;
    return () => clearTimeout(timer);
  }, [reply]);
  useLayoutEffect(() => {
    root.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [open]);
  useKeys(root, { ArrowRight: onwards, ArrowLeft: back });

  /** @type {(group: Group, i: number) => unknown} */
  const item = (group, i) =>
    html`<li key=${group.id}>
      <button
        type="button"
        class="row"
        tabindex=${i === Math.max(at, 0) ? 0 : -1}
        title=${group.name}
        aria-current=${i === at}
        onClick=${() => show(group)}
      >
        <bdi class="clipped">${group.name}</bdi>
        ${isNamed(group) && html`<span class="good" role="img" aria-label="Has labels"><${Icon} name="check" /></span>`}
        <small>${percent(group.share, 1)}</small>
      </button>
    </li>`;

  function pause() {
    if (asked.failure) return html`<${Problem} failure=${asked.failure} retry=${asked.retry} />`;
    if (!isThrough && (isWorking || groups.length)) {
      return html`<${Waiting}>Sorting the messages into groups…<//>`;
    }
    const none = unknown ? "Every group fits an intent that you have" : "No groups to show";
    return html`<${Empty} title=${isThrough ? "That was the last group" : none}>
      <p>
        Next, the model asks about the messages that it can learn most from. Rare intents may still
        hide among them: Search finds those.
      </p>
      <a class="button primary" href="#label">Go on to Label</a>
    <//>`;
  }

  /** @param {NonNullable<typeof open>} opened */
  function checklist({ group, since, isRest }) {
    /** @type {(labelled: {intent: string, unticked: Text[]}) => void} */
    function moveOn({ intent, unticked }) {
      setNamed({ [keyOf(group)]: intent, ...named });
      if (unticked.length >= N_WORTH_A_NAME) show(group, true);
      else show(groups.slice(at + 1).find((each) => !isNamed(each)));
    }
    const undone = () => {
      setNamed(named);
      setThrough(false);
      setOpen({ group, since: performance.now(), isRest });
    };
    const sections = [
      { title: "Typical", texts: group.typical, startsTicked: true },
      // In real chat, most of these do not belong.
      { title: "Borderline: tick any that belong", texts: group.borderline },
    ];
    const about = isRest
      ? "The rest of this group. Tick any that share another intent."
      : `${counted(group.size, "message")}, ${percent(group.share, 1)} of ${now.state === "ready" ? "all" : "those read so far"}. Untick what does not belong.`;
    return html`<${Checklist}
      key=${since}
      via="group"
      title=${group.name}
      about=${about}
      sections=${isRest ? [{ texts: [...group.typical, ...group.borderline] }] : sections}
      guess=${isRest ? null : (named[keyOf(group)] ?? group.intent)}
      suggested=${isRest ? undefined : nameFrom(group.name)}
      keys=${[["←, →", "group"]]}
      onLabelled=${moveOn}
      onUndone=${undone}
    >
      <button type="button" onClick=${onwards}>Next group <kbd>→</kbd></button>
    <//>`;
  }

  const nNamed = groups.filter(isNamed).length;
  return html`<div class="discover" ref=${root}>
    <section class="list card" aria-label="Groups">
      <div class="top">
        <${Choice}
          label="Which groups"
          value=${unknown}
          options=${[
            [false, "All groups"],
            [true, "No intent yet"],
          ]}
          onChange=${onUnknown}
        />
      </div>
      <div class="scrolls">
        <ul class="rows">
          ${groups.map(item)}
        </ul>
        ${
          reply &&
          reply.total > groups.length &&
          html`<button type="button" class="quiet more" onClick=${() => setLimit(limit + PAGE)}>
            Show more of the ${number(reply.total)}
          </button>`
        }
      </div>
      ${
        nNamed > 0 &&
        html`<div class="actions">
          <p class="note">
            ${nNamed} of ${number(reply?.total ?? 0)} have labels. Once new intents stop turning up,
            <a href="#label">go on to Label</a>.
          </p>
        </div>`
      }
    </section>
    ${open ? checklist(open) : pause()}
  </div>`;
}

export function Discover() {
  const [unknown, setUnknown] = useState(false);
  return html`<${Groups} key=${unknown} unknown=${unknown} onUnknown=${setUnknown} />`;
}

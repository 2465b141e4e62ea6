// Discover: the pool in groups, each of which can be named and labelled in one step.
/** @import { Group } from "../types.js" */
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

/** @param {{unknown: boolean, children: unknown}} props */
function Groups({ unknown, children }) {
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const now = useStatus();
  const [limit, setLimit] = useState(PAGE);
  const asked = useReply(address("groups", { unknown, limit }), `${now.version} ${now.state}`);
  /** @type {{state: string, total: number, groups: Group[]} | null} */
  const reply = asked.reply;
  const groups = reply?.groups ?? [];
  const isWorking = !reply || reply.state === "working";
  // The group as it was opened: its texts must not change while somebody reads them.
  const [open, setOpen] = useState(/** @type {{group: Group, since: number} | null} */ (null));
  const [named, setNamed] = useState(/** @type {Record<string, string>} */ ({}));

  /** @param {Group | undefined} group */
  function show(group) {
    if (!group) return;
    const left = (/** @type {Group["typical"]} */ texts) =>
      texts.filter(({ id }) => !isAnsweredSince(id, asked.askedAt));
    const [typical, borderline] = [left(group.typical), left(group.borderline)];
    setOpen({ group: { ...group, typical, borderline }, since: performance.now() });
  }

  /** @param {number} direction */
  function step(direction) {
    const at = groups.findIndex(({ id }) => id === open?.group.id);
    show(groups.at((at + direction) % groups.length));
  }

  useEffect(() => {
    if (!open) show(groups.find(({ n_labelled }) => !n_labelled) ?? groups[0]);
    const timer = reply?.state === "working" ? setTimeout(asked.retry, 700) : 0;
    return () => clearTimeout(timer);
  }, [reply]);
  useLayoutEffect(() => {
    root.current?.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  }, [open]);
  useKeys(root, { ArrowRight: () => step(1), ArrowLeft: () => step(-1) });

  /** @param {Group} group */
  const item = (group) => {
    const isOpen = group.id === open?.group.id;
    return html`<li key=${group.id}>
      <button
        type="button"
        class="row"
        tabindex=${isOpen ? 0 : -1}
        aria-current=${isOpen}
        onClick=${() => show(group)}
      >
        <bdi class="clipped">${group.name}</bdi>
        ${(group.n_labelled > 0 || named[group.name]) && html`<span class="good" role="img" aria-label="Has labels"><${Icon} name="check" /></span>`}
        <small>${percent(group.share, 1)}</small>
      </button>
    </li>`;
  };

  function content() {
    if (!open) {
      if (asked.failure) return html`<${Problem} failure=${asked.failure} retry=${asked.retry} />`;
      if (isWorking || groups.length)
        return html`<${Waiting}>Sorting the messages into groups…<//>`;
      return html`<${Empty}
        title=${unknown ? "Every group fits an intent that you have" : "No groups to show"}
      >
        <p>Rare intents may still hide among the messages. Search finds those.</p>
        <a class="button primary" href="#label">Go on labelling</a>
      <//>`;
    }
    const { group } = open;
    const intent = named[group.name] ?? group.intent;
    return html`<${Checklist}
      key=${open.since}
      via="group"
      startsTicked
      heading=${html`<div>
        <h2><bdi>${group.name}</bdi></h2>
        <p class="hint">
          ${counted(group.size, "message")}, ${percent(group.share, 1)} of all. Untick what does not
          belong.
        </p>
      </div>`}
      sections=${[
        { title: "Typical", texts: group.typical },
        { title: "Borderline", texts: group.borderline },
      ]}
      guess=${intent}
      suggested=${nameFrom(group.name)}
      keys=${[["←, →", "group"]]}
      onLabelled=${(
        /** @type {unknown} */ _,
        /** @type {unknown} */ __,
        /** @type {string} */ name,
      ) => {
        setNamed({ ...named, [group.name]: name });
        if (groups.length > 1) step(1);
      }}
      onUndone=${() => (setNamed(named), setOpen({ group, since: performance.now() }))}
    />`;
  }

  return html`<div class="discover" ref=${root}>
    <section class="list card" aria-label="Groups">
      <div class="top">${children}</div>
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
    </section>
    ${content()}
  </div>`;
}

export function Discover() {
  const [unknown, setUnknown] = useState(false);
  return html`<${Groups} key=${unknown} unknown=${unknown}>
    <${Choice}
      label="Which groups"
      value=${unknown}
      options=${[
        [false, "All groups"],
        [true, "No intent yet"],
      ]}
      onChange=${setUnknown}
    />
  <//>`;
}

// Search: by meaning or by words, and label the hits together.
/** @import { Text } from "../types.js" */
import { address } from "../core/api.js";
import { useKeys } from "../core/keys.js";
import { NO_SEARCH, search } from "../core/places.js";
import { useReply } from "../core/requests.js";
import {
  html,
  submitting,
  useLayoutEffect,
  useRef,
  useShared,
  useState,
  withValue,
} from "../core/view.js";
import { counted } from "../core/wording.js";
import { Choice, Empty, IconButton, Problem, Switch, Waiting } from "../parts/basics.js";
import { Checklist } from "../parts/checklist.js";

const N_HITS = 50;
const N_EXAMPLES = 20; // the newest, so that the address stays short

export function Search() {
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  const query = useShared(search);
  const { words, mode, like, unlike } = query;
  const [typed, setTyped] = useState(words);
  const [showsLabelled, setShowsLabelled] = useState(false);
  // What the hits that were just labelled, and those passed over, say of what is sought.
  const [learnt, setLearnt] = useState(/** @type {typeof query | null} */ (null));
  const ids = like.map(({ id }) => id);
  const route = address("search", {
    q: words,
    mode,
    like: ids,
    unlike,
    n: N_HITS,
    unlabelled: !showsLabelled,
    partial: true,
  });
  const isAsked = words !== "" || like.length > 0;
  const found = useReply(isAsked ? route : null, query);
  /** @type {Text[]} */
  const hits = found.reply?.texts ?? [];

  useLayoutEffect(() => {
    setTyped(words);
    setLearnt(null);
    if (!isAsked) box.current?.focus();
  }, [query]);

  /** @param {string} how */
  const ask = (how) => (search.value = { ...NO_SEARCH, words: typed.trim(), mode: how });
  const findMore = learnt && (() => (search.value = learnt));
  useKeys(box, { Escape: () => (box.current?.focus(), box.current?.select()) });

  /** @param {import("../parts/checklist.js").Labelled} labelled */
  function learn({ taken, passedOver, intent }) {
    setLearnt({
      ...NO_SEARCH,
      words: mode === "meaning" ? words : "",
      like: [...like, ...taken.map((text) => ({ ...text, intent, labelled: true }))].slice(
        -N_EXAMPLES,
      ),
      unlike: [...unlike, ...passedOver.map(({ id }) => id)].slice(-N_EXAMPLES),
    });
  }

  function content() {
    if (!isAsked) {
      return html`<${Empty} title="Find the rare intents">
        <p>
          Write a message as one of your users might, such as “I was charged twice”. Tick the hits
          that fit, label them together, and ask for more like them.
        </p>
      <//>`;
    }
    if (found.failure && !found.isFresh)
      return html`<${Problem} failure=${found.failure} retry=${found.retry} />`;
    if (!found.isFresh) return html`<${Waiting}>Searching…<//>`;
    if (!hits.length) {
      return html`<${Empty} title="Nothing found">
        <p>
          ${mode === "words" ? "Try fewer words, or search by meaning." : "No message is left to find."}
        </p>
      <//>`;
    }
    const total = mode === "words" ? (found.reply.n_hits ?? hits.length) : null;
    return html`<${Checklist}
      key=${found.askedAt}
      via="search"
      title=${total === null ? "Nearest in meaning" : `${counted(total, "message")} with these words`}
      about="Tick those that share an intent."
      sections=${[{ texts: hits }]}
      guess=${like.findLast(({ labelled }) => labelled)?.intent}
      keys=${[
        ["Shift ↓", "next, and tick"],
        ["Esc", "new search"],
      ]}
      onLabelled=${learn}
      onMore=${findMore}
      onUndone=${() => setLearnt(null)}
      >${findMore && html`<button type="button" onClick=${findMore}>More like those labelled <kbd>=</kbd></button>`}<//
    >`;
  }

  return html`<div class="column">
    <form class="toolbar" role="search" onSubmit=${submitting(() => ask(mode))}>
      ${
        like.length > 0 &&
        html`<span class="chip">
          Like <bdi class="clipped">“${like[0].text}”</bdi>
          ${like.length > 1 && ` and ${like.length - 1} more`}
          <${IconButton}
            icon="close"
            label="Stop looking for these"
            onClick=${() => (search.value = NO_SEARCH)}
          />
        </span>`
      }
      <input
        ref=${box}
        class="grows"
        type="search"
        dir="auto"
        maxlength="500"
        aria-label="Search the messages"
        placeholder="Search the messages"
        value=${typed}
        onInput=${withValue(setTyped)}
      />
      <button class="primary">Search</button>
      <${Choice}
        label="How to search"
        value=${mode}
        options=${[
          ["meaning", "By meaning"],
          ["words", "By words"],
        ]}
        onChange=${ask}
      />
      <${Switch} checked=${showsLabelled} onChange=${setShowsLabelled}>Show labelled ones<//>
    </form>
    ${content()}
  </div>`;
}

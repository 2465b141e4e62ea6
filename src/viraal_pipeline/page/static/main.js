// The frame around the screens.
/** @import { Status } from "./types.js" */
import { ignoreRepeats } from "./core/keys.js";
import { place } from "./core/places.js";
import { annotator, canLabel, outage, refresh, status } from "./core/project.js";
import { html, render, useLayoutEffect, useRef, useShared } from "./core/view.js";
import { Banners } from "./parts/banners.js";
import { Empty, Waiting } from "./parts/basics.js";
import { Header } from "./parts/header.js";
import { NameForm } from "./parts/name.js";
import { News } from "./parts/news.js";
import { Discover } from "./screens/discover.js";
import { Label } from "./screens/label.js";
import { Progress } from "./screens/progress.js";
import { Review } from "./screens/review.js";
import { Search } from "./screens/search.js";
import { Preparation, Start } from "./screens/start.js";

const SCREENS = [
  { to: "start", title: "Start", Screen: Start },
  { to: "discover", title: "Discover", Screen: Discover },
  { to: "label", title: "Label", Screen: Label },
  { to: "search", title: "Search", Screen: Search },
  { to: "review", title: "Review", Screen: Review },
  { to: "progress", title: "Progress", Screen: Progress },
];

/** @param {Status} now */
function firstPlace(now) {
  if (now.n_labelled > 0) return "label";
  return canLabel(now) ? "discover" : "start";
}

/** @param {{screen: (typeof SCREENS)[number], now: Status}} props */
function Content({ screen: { to, Screen }, now }) {
  const name = useShared(annotator);
  if (to === "start") return html`<${Start} />`;
  if (now.state === "empty") {
    return html`<${Empty} title="No messages yet">
      <p>Add a file of your users' messages, and come back here.</p>
      <a class="button primary" href="#start">Add messages</a>
    <//>`;
  }
  if (!name)
    return html`<div class="narrow card padded">
      <h2>Who is labelling?</h2>
      <${NameForm} />
    </div>`;
  if (!canLabel(now)) return html`<div class="narrow"><${Preparation} /></div>`;
  return html`<${Screen} key=${name} />`;
}

function App() {
  const now = useShared(status);
  const isOut = useShared(outage);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const to = useShared(place);
  const screen = SCREENS.find((each) => each.to === to);

  useLayoutEffect(() => {
    if (!screen && now) location.replace(`#${firstPlace(now)}`);
  }, [to, now]);
  useLayoutEffect(() => {
    document.title = screen ? `${screen.title} · VirAAL` : "VirAAL";
    // On a link, Enter would follow it again.
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [screen]);

  return html`
    <${Header} screens=${SCREENS} />
    <main ref=${main} tabindex="-1">
      <h1 class="unseen">${screen?.title ?? "VirAAL"}</h1>
      <${Banners} />
      <div class="screen">
        ${
          now && screen
            ? html`<${Content} screen=${screen} now=${now} />`
            : !isOut && html`<${Waiting}>Opening the workspace…<//>`
        }
      </div>
      <${News} />
    </main>
  `;
}

ignoreRepeats();
// A file that misses the drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (/** @type {DragEvent} */ (event).dataTransfer?.types.includes("Files"))
      event.preventDefault();
  });
}
annotator.watch(refresh);
void refresh();
render(html`<${App} />`, /** @type {HTMLElement} */ (document.getElementById("app")));

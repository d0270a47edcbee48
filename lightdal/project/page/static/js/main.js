/** The frame: the header, which view is in sight, and where key presses go. */

import { LabelView } from "../views/label.js";
import { ProgressView } from "../views/progress.js";
import { ProjectView } from "../views/project.js";
import { ReviewView } from "../views/review.js";
import { SearchView } from "../views/search.js";
import { Away, insist, refresh, resend } from "./api.js";
import { applyTheme, askForName, showKeys } from "./dialogs.js";
import { byId, fill, h } from "./dom.js";
import { actionOf, keyOf } from "./keys.js";
import { complain } from "./notices.js";
import { changes, person, project } from "./state.js";
import { number } from "./words.js";

const HEARTBEAT_MS = 4000;

/** @type {Record<string, View>} */
let views = {};
/** @type {View | undefined} */
let current;

async function route() {
  const [, name = "", argument = ""] = location.hash.match(/^#(\w+)\/?(.*)/) ?? [];
  const known = Object.hasOwn(views, name) ? name : "label";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${known}` ? "page" : null;
  }
  current = /** @type {View} */ (views[known]);
  fill(/** @type {HTMLElement} */ (document.querySelector("main")), current.element);
  await current.show(decodeURIComponent(argument));
}

/** @param {KeyboardEvent} event */
function press(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const key = keyOf(event);
  const typing = target.matches("input:not([type=checkbox]), textarea, select");
  const clicking = target.matches("button, a, input") && (key === "Enter" || key === "Space");
  const scrolling = target.matches(".context") && key.startsWith("Arrow");
  if (typing || clicking || scrolling || document.querySelector("dialog")) return;
  const modified = event.ctrlKey || event.metaKey || (event.altKey && !key.startsWith("Arrow"));
  if (modified && (key !== "z" || event.altKey)) return;
  if (actionOf(key) === "keys") showKeys();
  else if (!current?.press?.(modified ? "undo" : key, event)) return;
  event.preventDefault();
}

function showCounts() {
  const { labelled, encoded } = project.tally;
  const encoding = encoded < 1 && ` · ${Math.floor(100 * encoded)}% encoded`;
  fill(byId("tally"), `${number(labelled)} labelled`, encoding);
}

async function heartbeat() {
  const route = current === views.progress ? "project" : "news";
  if (!document.hidden) await refresh(route).catch(() => {}); // The banner says if it fails.
  setTimeout(heartbeat, HEARTBEAT_MS);
}

async function begin() {
  fill(byId("person"), h("bdi", {}, person.name));
  views = {
    label: new LabelView(),
    search: new SearchView(),
    review: new ReviewView(),
    progress: new ProgressView(),
    project: new ProjectView(),
  };
  await route();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  if (!(event.reason instanceof Away)) complain(event.reason);
});
changes.addEventListener("counts", showCounts);
applyTheme();
await insist(refresh);
document.title = `${project.title} · lightdal`;
fill(byId("title"), project.title);
resend();
setTimeout(heartbeat, HEARTBEAT_MS);
if (!person.name) await askForName();
addEventListener("hashchange", route);
addEventListener("keydown", press);
byId("person").addEventListener("click", async () => {
  const old = person.name;
  await askForName();
  if (person.name !== old) location.reload();
});
begin();

/** The project's changes, newest first. Any of them can be undone. */

import { ask, save } from "../js/api.js";
import { button, fill, h, panel, table } from "../js/dom.js";
import { busy, done, latest } from "../js/notices.js";

const PAGE = 15;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {() => Promise<unknown>} redraw */
export function historyPanel(redraw) {
  const answers = h("input", { type: "checkbox", checked: true, change: () => draw() });
  const list = h("div");
  const load = latest(list);
  const element = panel(
    "History",
    h("label", { class: "tick" }, answers, "Include answers and flags"),
    list,
  );

  /** @param {Change} change */
  function row({ id, kind, time, annotator, summary, undone }) {
    const undo = () =>
      busy(element, async () =>
        done(`Undid: ${summary}`, await save("undo", { change: id }), redraw),
      );
    const action =
      kind !== "init" && button("Undo", undo, { class: "quiet", "aria-label": `Undo: ${summary}` });
    const what = h(undone ? "s" : "span", {}, h("bdi", {}, summary));
    return [
      String(id),
      WHEN.format(new Date(time)),
      h("bdi", {}, annotator),
      what,
      undone ? "Undone" : action,
    ];
  }

  async function draw(limit = PAGE) {
    await load(ask("history", { limit, answers: answers.checked }), ({ changes, more }) => {
      const further = more && button("Show more", () => draw(Math.min(4 * limit, 5000)));
      fill(
        list,
        table(["No.", "When", "Who", "What", "Change"], changes.map(row), "history"),
        further,
      );
    });
  }

  return { element, draw };
}

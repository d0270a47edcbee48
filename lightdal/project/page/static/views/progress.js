/** The Progress view: how good the tagger is, what that took, and whether to go on. */

import { ask, refresh } from "../js/api.js";
import { field, fill, h, options, panel, table } from "../js/dom.js";
import { latest } from "../js/notices.js";
import { chip, tinted } from "../js/sentence.js";
import { changes, project } from "../js/state.js";
import { duration, number, points, several } from "../js/words.js";
import { AXES, drawCurve } from "./curve.js";

export class ProgressView {
  tiles = h("dl", { class: "tiles" });
  scores = h(
    "div",
    { class: "stack" },
    h("p", { class: "empty" }, "Training taggers for the learning curve…"),
  );
  element = h("div", { class: "view" }, this.tiles, this.scores);
  axis = h("select");
  load = latest(this.scores);
  /** @type {Status | undefined} */
  status;

  constructor() {
    changes.addEventListener("counts", () => this.element.isConnected && this.drawTiles());
  }

  async show() {
    this.drawTiles();
    refresh();
    await this.load(ask("status", {}), (status) => {
      this.status = status;
      this.drawTiles();
      const advice = panel(
        "Should you go on?",
        h("p", { class: "advice" }, status.advice),
        loose(status),
      );
      fill(
        this.scores,
        advice,
        this.curve(status),
        byLabel(status),
        guides(status),
        people(status),
      );
    });
  }

  drawTiles() {
    const { counts } = project;
    const f1 = this.status?.f1;
    const timed = Object.values(counts.annotators).filter(({ seconds }) => seconds);
    const answers = timed.reduce((sum, { sentences }) => sum + sentences, 0);
    const pace = answers ? `${(counts.seconds / answers).toFixed(1)} s a sentence` : "";
    const tiles = [
      [
        "F1",
        points(f1?.score),
        f1 ? `95% interval ${points(f1.low)} to ${points(f1.high)}` : "No score yet",
      ],
      [
        "Labelled",
        number(counts.labelled_sentences),
        `of ${several(counts.sentences, "sentence")}`,
      ],
      [
        "Labelled for evaluation",
        number(counts.labelled_evaluation_sentences),
        `of ${number(counts.evaluation_sentences)} in the sample`,
      ],
      ["Time spent", duration(counts.seconds), pace],
      ["Encoded", `${Math.floor(100 * counts.encoded)}%`, `of ${several(counts.tokens, "token")}`],
    ];
    fill(
      this.tiles,
      tiles.map(([name, value, detail]) =>
        h(
          "div",
          { class: "panel" },
          h("dt", {}, name),
          h("dd", { class: "figure" }, value),
          h("dd", {}, detail),
        ),
      ),
    );
  }

  /** @param {Status} status */
  curve({ curve, forecast }) {
    if (curve.length === 0) return null;
    const timed = Boolean(curve.at(-1)?.seconds);
    options(
      this.axis,
      Object.entries(AXES).filter(([axis]) => timed || axis !== "seconds"),
    );
    const plot = h("div");
    const draw = () =>
      fill(plot, drawCurve(curve, forecast, /** @type {keyof typeof AXES} */ (this.axis.value)));
    this.axis.onchange = draw;
    const caption = h(
      "p",
      { class: "muted" },
      "F1 on the evaluation sample, which the tagger never learns from. The band is its 95% interval.",
    );
    return panel(
      "Learning curve",
      h("div", { class: "row spread" }, caption, field("Against", this.axis)),
      draw(),
    );
  }
}

/** Links to what waits for a reviewer. @param {Status} status */
function loose({ disputed_sentences: disputed, flagged_sentences: flagged }) {
  /** @param {string} kind @param {string} text */
  const link = (kind, text) => h("a", { href: `#review/${kind}` }, text);
  return h(
    "div",
    { class: "row" },
    link("suspect", "Look for likely mistakes"),
    disputed > 0 && link("disputed", `Settle ${several(disputed, "dispute")}`),
    flagged > 0 && link("flagged", `See ${several(flagged, "flagged sentence")}`),
  );
}

/** @param {Status} status */
function byLabel({ by_type: scores, entities, agreement }) {
  const rows = Object.entries(entities).map(([label, count]) => {
    const score = scores[label];
    const bar = tinted(h("span", { class: "interval" }), label);
    for (const key of /** @type {const} */ (["low", "score", "high"])) {
      bar.style.setProperty(`--${key}`, `${100 * (score?.[key] ?? 0)}%`);
    }
    const interval =
      score?.score == null
        ? ""
        : [bar, h("span", { class: "range" }, `${points(score.low)} to ${points(score.high)}`)];
    const agreed = agreement ? [points(agreement.by_type[label])] : [];
    return [
      chip(label),
      points(score?.score),
      interval,
      number(score?.support ?? 0),
      number(count),
      ...agreed,
    ];
  });
  const headings = ["Label", "F1", "95% interval", "Spans in the sample", "All spans"];
  return panel(
    "By label",
    table(agreement ? [...headings, "Agreement"] : headings, rows, "figures"),
  );
}

/** @param {Status} status */
function guides({ guides }) {
  const rows = guides.map(({ name, judged, precision, recall, f1 }) => [
    h("bdi", {}, name),
    number(judged),
    ...[precision, recall, f1].map(points),
  ]);
  const headings = ["Guide or tagger", "Sentences judged", "Precision", "Recall", "F1"];
  return rows.length > 0 && panel("Guides", table(headings, rows, "figures"));
}

/** @param {Status} status */
function people({ annotators, agreement }) {
  /** @param {string} name */
  const named = (name) => h("bdi", {}, name || "Unnamed");
  const work = Object.entries(annotators).map(([name, { sentences, seconds }]) => [
    named(name),
    number(sentences),
    seconds ? duration(seconds) : "–",
  ]);
  const pairs = agreement?.pairs.map(({ annotators: [a = "", b = ""], sentences, f1 }) => [
    [named(a), " and ", named(b)],
    number(sentences),
    points(f1),
  ]);
  const summary =
    agreement?.f1 === null
      ? "The sentences that two people have answered have no spans yet."
      : agreement
        ? `People agree at an F1 of ${points(agreement.f1)}, on ${several(agreement.sentences, "sentence")}.`
        : "No sentence has two people’s answers. Serving with --overlap 0.1 gives a tenth of them to two.";
  return h(
    "div",
    { class: "columns" },
    panel("People", table(["Name", "Sentences", "Time"], work, "figures")),
    panel(
      "Agreement",
      h("p", { class: "muted" }, summary),
      pairs && table(["Pair", "Sentences", "F1"], pairs, "figures"),
    ),
  );
}

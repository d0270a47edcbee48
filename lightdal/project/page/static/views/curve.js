/** The learning curve, with its interval and its forecast. */

import { svg } from "../js/dom.js";
import { duration, number, points } from "../js/words.js";

const [WIDTH, HEIGHT] = [860, 300];
const [LEFT, RIGHT, TOP, BOTTOM] = [44, WIDTH - 64, 14, HEIGHT - 46];
export const AXES = {
  tokens: "Tokens trained on",
  sentences: "Sentences trained on",
  seconds: "Time spent on them",
};

/** Round values from 0 to `most`. @param {number} most */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 6, 1)));
  const step = [1, 2, 5, 10].map((k) => k * power).find((each) => most / each <= 6) ?? power;
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
}

/**
 * @param {Point[]} curve
 * @param {Point | null} forecast
 * @param {keyof typeof AXES} axis
 */
export function drawCurve(curve, forecast, axis) {
  const last = /** @type {Point} */ (curve.at(-1));
  // The forecast's time is that of its tokens, at the pace so far.
  /** @param {Point} point */
  const spent = (point) => point[axis] ?? ((last.seconds ?? 0) * point.tokens) / last.tokens;
  const most = spent(forecast ?? last) || 1;
  const floor = Math.min(0.6, Math.floor(5 * Math.min(...curve.map(({ low }) => low))) / 5);
  const x = (/** @type {number} */ value) => LEFT + ((RIGHT - LEFT) * value) / most;
  const y = (/** @type {number} */ score) =>
    BOTTOM - ((BOTTOM - TOP) * (score - floor)) / (1 - floor);
  /** @param {Point[]} list @param {keyof Estimate} key */
  const path = (list, key) => list.map((point) => `${x(spent(point))},${y(point[key])}`).join(" ");
  /** @param {Point[]} list @param {string} kind */
  const line = (list, kind) =>
    svg(
      "g",
      { class: kind },
      svg("polygon", { points: `${path(list, "high")} ${path(list.toReversed(), "low")}` }),
      svg("polyline", { points: path(list, "score") }),
    );
  /** @param {Point} point */
  const said = (point) =>
    `${points(point.score)} (${points(point.low)} to ${points(point.high)}) at ${number(point.sentences)} sentences`;
  /** @param {Point} point */
  const dot = (point) =>
    svg(
      "circle",
      { cx: x(spent(point)), cy: y(point.score), r: 4, class: point === forecast && "forecast" },
      svg("title", {}, said(point)),
    );
  /** @param {number} at @param {number} height @param {string} text @param {string} anchor */
  const text = (at, height, text, anchor = "middle") =>
    svg("text", { x: at, y: height, "text-anchor": anchor }, text);

  const grid = [0, 0.2, 0.4, 0.6, 0.8, 1]
    .filter((score) => score >= floor)
    .map((score) => [
      svg("line", { x1: LEFT, x2: RIGHT, y1: y(score), y2: y(score) }),
      text(LEFT - 10, y(score) + 4, number(100 * score), "end"),
    ]);
  const unit = axis === "seconds" && most > 300 ? 60 : 1;
  const marks = ticks(most / unit).map((tick) =>
    text(x(tick * unit), BOTTOM + 20, axis === "seconds" ? duration(tick * unit) : number(tick)),
  );
  const summary = `F1: ${curve.map(said).join("; ")}.${forecast ? ` Forecast: ${said(forecast)}.` : ""}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, class: "curve", role: "img", "aria-label": summary },
    grid,
    marks,
    text((LEFT + RIGHT) / 2, HEIGHT - 4, AXES[axis]),
    line(curve, "measured"),
    forecast && [line([last, forecast], "forecast"), dot(forecast)],
    forecast && text(RIGHT + 10, y(forecast.score) + 4, "forecast", "start"),
    curve.map(dot),
  );
}

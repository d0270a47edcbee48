/** Requests, and an outbox that keeps each change until the server has it on disk. */

import { byId } from "./dom.js";
import { learn, person, project } from "./state.js";
import { number, several } from "./words.js";

const RETRY_MS = 1000;
const PATIENCE_MS = 20_000;

/** The server cannot be reached or cannot write, so the same request may succeed later. */
export class Away extends Error {}

/** Its status is 409 if the sentence was answered meanwhile, and 500 if the server failed. */
export class Refusal extends Error {
  /** @param {string} text @param {number} status */
  constructor(text, status) {
    super(text);
    this.status = status;
  }
}

let trouble = "";
let queue = Promise.resolve();

/** @param {string} route @param {object} body @param {AbortSignal} [signal] */
async function post(route, body, signal) {
  let status = 0;
  let text = "The server is not answering.";
  try {
    const response = await fetch(new URL(`../../api/${route}`, import.meta.url), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ name: person.name, ...body }),
      signal,
    });
    [text, status] = [await response.text(), response.status];
  } catch {
    // The defaults above say what happened.
  }
  const away = ![200, 400, 409, 413, 500].includes(status);
  // A server that can be read may still be unable to write.
  if (away || !pending().length || "key" in body) trouble = away ? text : "";
  showState();
  if (status === 200) return JSON.parse(text);
  throw away ? new Away(text) : new Refusal(text, status);
}

/**
 * @template T
 * @param {() => Promise<T>} attempt
 */
export async function insist(attempt) {
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Away)) throw error;
      await new Promise((resume) => setTimeout(resume, RETRY_MS));
    }
  }
}

/**
 * @template {keyof Reads} R
 * @param {R} route
 * @param {Reads[R][0]} body
 * @returns {Promise<Reads[R][1]>}
 */
export const ask = (route, body) => post(route, body);

/** @param {"project" | "news"} route The news leaves out the counts. */
export async function refresh(route = "project") {
  learn(await post(route, {}, AbortSignal.timeout(PATIENCE_MS)));
}

/**
 * Resolves, with its number in the history, once the change is on disk. It survives a reload,
 * and its key lets the server ignore a second copy.
 * @template {keyof Saves} R
 * @param {R} route
 * @param {Saves[R]} body
 * @param {string} about Names it, should it be refused.
 */
export function save(route, body, about = "") {
  const key = `${Date.now()}-${crypto.getRandomValues(new Uint32Array(3)).join("-")}`;
  const letter = JSON.stringify({ route, about, body: { ...body, name: person.name, key } });
  localStorage.setItem(outbox() + key, letter);
  showState();
  return deliver(outbox() + key, letter);
}

/** Sends what an earlier page left in the outbox. */
export const resend = () =>
  stored().map((slot) => deliver(slot, /** @type {string} */ (localStorage.getItem(slot))));

/** Resolves when all that this page has saved so far is sent. */
export const sent = () => queue;

/** @param {string} slot @param {string} letter @returns {Promise<number>} */
function deliver(slot, letter) {
  const { route, about, body } = JSON.parse(letter);
  const delivery = queue
    .then(() => insist(() => post(route, body, AbortSignal.timeout(PATIENCE_MS))))
    .finally(() => localStorage.removeItem(slot))
    .then(
      (reply) => {
        showState("saved");
        return reply.change;
      },
      (error) => {
        // The server's own fault may be mended, so the next page tries again.
        if (error.status === 500)
          localStorage.setItem(slot.replace(/( later)?$/, " later"), letter);
        showState("refused");
        const what = about && ` “${about.length > 60 ? `${about.slice(0, 60)}…` : about}”`;
        throw new Refusal(`Not saved${what}: ${error.message}`, error.status);
      },
    );
  queue = delivery.catch(() => {});
  return delivery;
}

const outbox = () => `outbox ${project.identity} `;

const pending = () => stored().filter((slot) => !slot.endsWith(" later"));

const stored = () =>
  Object.keys(localStorage)
    .filter((slot) => slot.startsWith(outbox()))
    .sort();

let outcome = "";

/** @param {string} latest What became of the last change. */
function showState(latest = outcome) {
  outcome = latest;
  const count = pending().length;
  const [saved, away] = [byId("saved"), byId("away")];
  const waiting = trouble ? `${number(count)} waiting` : "Saving";
  saved.dataset.state = count ? "waiting" : outcome;
  saved.textContent = count ? waiting : ({ saved: "Saved", refused: "Not saved" }[outcome] ?? "");
  const kept = `${several(count, "change")} kept in this browser will be sent when it is back.`;
  const message = trouble && `${trouble} ${count ? kept : "Nothing is waiting to be saved."}`;
  if (away.textContent !== message) away.textContent = message;
  away.hidden = !trouble;
}

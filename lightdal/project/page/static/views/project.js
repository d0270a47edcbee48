/** The Project view: its labels, its text, its history, and what comes out of it. */

import { ask, refresh } from "../js/api.js";
import { field, fill, form, h, options, panel } from "../js/dom.js";
import { busy, done, notify } from "../js/notices.js";
import { shown } from "../js/sentence.js";
import { project } from "../js/state.js";
import { number, several } from "../js/words.js";
import { historyPanel } from "./history.js";
import { labelsPanel } from "./labels.js";

const FILE_BYTES = 20_000_000;
/** @type {Record<string, [string, string]>} Each format's name and file ending. */
const FORMATS = {
  jsonl: ["JSON Lines", "jsonl"],
  conll: ["CoNLL", "conll"],
  "label-studio": ["Label Studio", "json"],
  doccano: ["doccano", "jsonl"],
};

export class ProjectView {
  redraw = () => this.show();
  labels = labelsPanel(this.redraw);
  history = historyPanel(this.redraw);
  element = h(
    "div",
    { class: "view" },
    this.labels.element,
    h("div", { class: "columns" }, addText(this.redraw), trial()),
    download(),
    this.history.element,
  );

  async show() {
    await Promise.all([refresh().then(this.labels.draw), this.history.draw()]);
  }
}

/** A form that cannot be sent again while it is at work. @param {string} verb @param {() => Promise<unknown>} work @param {Child[]} fields */
function job(verb, work, ...fields) {
  const element = form(
    () => busy(element, work),
    { class: "stack" },
    fields,
    h("button", { type: "submit" }, verb),
  );
  return element;
}

/** @param {Blob} blob @returns {Promise<string>} */
function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",").at(-1) ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** @param {() => Promise<unknown>} redraw */
function addText(redraw) {
  const pasted = h("textarea", { rows: 4, dir: "auto" });
  const files = h("input", { type: "file", multiple: true });
  const add = async () => {
    const name = `pasted ${new Date().toISOString().slice(0, 19).replaceAll(":", "-")}.txt`;
    const all = [
      ...(files.files ?? []),
      ...(pasted.value.trim() ? [new File([pasted.value], name)] : []),
    ];
    const large = all.find((file) => file.size > FILE_BYTES);
    if (all.length === 0) throw new Error("Paste some text, or choose a file.");
    if (large)
      throw new Error(`${large.name} is over 20 MB. The command lightdal add takes any size.`);
    for (const file of all) {
      const { change, read, added } = await ask("add", {
        file: file.name,
        content: await base64(file),
      });
      const known = read > added ? ` The project had the other ${number(read - added)}.` : "";
      if (added)
        await done(
          `Added ${several(added, "sentence")} from ${file.name}.${known}`,
          change,
          redraw,
        );
      else notify(`The project has every sentence of ${file.name} already.`);
    }
    [pasted.value, files.value] = ["", ""];
  };
  return panel(
    "Add text",
    job(
      "Add the text",
      add,
      field("Text to add", pasted),
      field("Or files: text, CSV, JSON, CoNLL and more", files),
    ),
  );
}

function trial() {
  const text = h("textarea", { rows: 4, required: true, maxlength: 20_000, dir: "auto" });
  const result = h("div", { class: "trial", role: "status" });
  const tag = async () => {
    const { sentences } = await ask("tag", { text: text.value });
    fill(
      result,
      sentences.map((sentence) => shown(sentence)),
    );
  };
  return panel(
    "Try the tagger",
    job("Tag it", tag, field("Text to tag, which is not kept", text)),
    result,
  );
}

function download() {
  const format = options(
    h("select"),
    Object.entries(FORMATS).map(([value, [name]]) => [value, name]),
  );
  const fetchFile = async () => {
    const { content, count } = await ask("export", { format: format.value });
    const href = URL.createObjectURL(new Blob([content]));
    h("a", { href, download: `${project.title}.${FORMATS[format.value]?.[1]}` }).click();
    URL.revokeObjectURL(href);
    notify(`Downloaded ${several(count, "sentence")}.`);
  };
  const element = job("Download", fetchFile, field("Format", format));
  element.className = "row";
  return panel("Download the labels", element);
}

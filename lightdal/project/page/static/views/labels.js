/** The project's labels: adding, describing, renaming, merging and dropping them. */

import { ask } from "../js/api.js";
import { dialog } from "../js/dialogs.js";
import { button, field, fill, form, h, options, panel, table } from "../js/dom.js";
import { keycap } from "../js/keys.js";
import { done } from "../js/notices.js";
import { chip } from "../js/sentence.js";
import { project } from "../js/state.js";
import { number, several } from "../js/words.js";

/** @param {Label} [label] */
function inputs(label) {
  return {
    name: h("input", {
      value: label?.name,
      required: true,
      pattern: ".*\\S.*",
      maxlength: 100,
      dir: "auto",
    }),
    description: h("input", { value: label?.description, maxlength: 2000, dir: "auto" }),
  };
}

/** @param {() => Promise<unknown>} redraw */
export function labelsPanel(redraw) {
  const list = h("div");

  /** @param {string} text @param {Reads["relabel"][0]} request */
  async function relabel(text, request) {
    await done(text, (await ask("relabel", request)).change, redraw);
  }

  /** @param {string} label */
  const entities = (label) => project.counts.entities[label] ?? 0;

  /** @param {Label} label */
  async function edit(label) {
    const { name, description } = inputs(label);
    const content = [field("Name", name), field("Description", description)];
    if (!(await dialog("Edit the label", content, { confirm: "Save" }))) return;
    const [old, given] = [label.name, name.value.trim()];
    if (given !== old && project.labels.some((each) => each.name === given)) {
      throw new Error(`There is a label ${given} already. Merge joins the two.`);
    }
    if (given === old && description.value === (label.description ?? "")) return;
    await relabel(`Saved ${given}.`, { old, new: given, description: description.value });
  }

  /** @param {Label} label */
  async function merge({ name: old }) {
    const others = project.labels.filter(({ name }) => name !== old);
    const target = options(
      h("select"),
      others.map(({ name }) => [name, name]),
    );
    const content = [
      h("p", {}, "Every ", chip(old), " takes the other label."),
      field("Merge into", target),
    ];
    if (!(await dialog("Merge the label", content, { confirm: "Merge" }))) return;
    await relabel(`Merged ${old} into ${target.value}.`, { old, new: target.value });
  }

  /** @param {Label} label */
  async function drop({ name: old }) {
    const content = h(
      "p",
      {},
      chip(old),
      ` goes, with ${several(entities(old), "span")}. You can undo this.`,
    );
    if (await dialog("Drop the label", content, { confirm: "Drop" }))
      await relabel(`Dropped ${old}.`, { old });
  }

  /** @param {Label} label */
  function row(label) {
    const { name, description } = label;
    const unchecked = project.counts.unchecked[name] ?? 0;
    const actions =
      project.labels.length > 1 ? { Edit: edit, Merge: merge, Drop: drop } : { Edit: edit };
    const buttons = Object.entries(actions).map(([verb, action]) =>
      button(verb, () => action(label), { class: "quiet", "aria-label": `${verb} ${name}` }),
    );
    const older =
      unchecked > 0 &&
      h("span", { class: "muted" }, ` Newer than ${several(unchecked, "answer")}.`);
    return [
      chip(name),
      keycap(`label ${name}`),
      [h("bdi", {}, description), older],
      number(entities(name)),
      buttons,
    ];
  }

  const { name, description } = inputs();
  const add = async () => {
    await relabel(`Added ${name.value.trim()}.`, {
      new: name.value,
      description: description.value,
    });
    adding.reset();
  };
  const adding = form(
    add,
    { class: "row" },
    field("New label", name),
    field("What it covers", description),
    h("button", { type: "submit" }, "Add the label"),
  );
  const draw = () =>
    fill(
      list,
      table(
        ["Label", "Key", "Description", "Spans", "Change"],
        project.labels.map(row),
        "label-list",
      ),
    );
  return { element: panel("Labels", list, adding), draw };
}

/** What all views share: the project as last seen, and this browser's settings. */

/** Its events are `labels`, `counts`, `keys` and `pen`. */
export const changes = new EventTarget();

/** @param {string} what */
export const announce = (what) => changes.dispatchEvent(new Event(what));

export const project = /** @type {Project} */ (/** @type {unknown} */ ({ labels: [] }));

/** @param {Partial<Project>} news */
export function learn(news) {
  const relabelled = news.labels && JSON.stringify(news.labels) !== JSON.stringify(project.labels);
  Object.assign(project, news);
  if (relabelled) announce("labels");
  announce("counts");
}

export const person = { name: localStorage.getItem("name") ?? "" };

/** The label that a drag gives at once, if one is armed. */
export const pen = {
  label: /** @type {string | null} */ (null),

  /** @param {string | null} label */
  toggle(label) {
    this.label = label === this.label ? null : label;
    announce("pen");
  },
};

changes.addEventListener("labels", () => {
  if (!project.labels.some((label) => label.name === pen.label)) pen.label = null;
});

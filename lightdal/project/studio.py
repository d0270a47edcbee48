"""`lightdal sync`: one round with Label Studio.

No round leaves a note for the next. Each compares the two sides and mends what differs, so it does
not matter where the last one stopped.
"""

import io
import json
import logging
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from filelock import FileLock

from lightdal.corpus import Sentence, label_studio_config, write_corpus
from lightdal.corpus.formats.fields import OUR_ID
from lightdal.corpus.limits import brief
from lightdal.errors import InputError, require_count
from lightdal.progress import track
from lightdal.project.exchange.teaching import Lesson
from lightdal.project.identity import identity
from lightdal.project.learning.offers import Offer
from lightdal.project.studio_client import MODEL, Json, Studio, connect
from lightdal.project.workspace import Workspace
from lightdal.storage import PathLike

log = logging.getLogger(__name__)
HOLDER = "Label Studio"


def sync(
    folder: PathLike,
    label_studio: str,
    *,
    budget: int = 50,
    strategy: str | None = None,
    policy: PathLike | None = None,
    force: bool = False,
) -> Lesson:
    """Pull the answers from the server at that address, retrain, and top up its tasks.

    Args:
        budget: How many unanswered tasks to keep there. With 0, none are added.
        force: As in `teach`.
    """
    require_count("the budget", budget, least=0)
    with (
        Workspace(folder) as space,
        connect(label_studio) as studio,
        FileLock(Path(folder, ".sync.lock")),
        tempfile.TemporaryDirectory() as scratch,
    ):
        file = Path(scratch, "label-studio.json")
        labels = [label.name for label in space.labels()]
        title = f"lightdal {Path(folder).resolve().name}"[:50]
        config = studio.open(f"lightdal-{identity(space)}", title, label_studio_config(labels))
        tasks = _without_doubles(studio, studio.tasks())
        lesson, refusal = Lesson(), None
        try:
            lesson = _pull(space, studio, tasks, file, force)
        except InputError as error:  # People still get tasks while somebody looks into it.
            refusal = str(error).replace(str(file), "Label Studio's export")
        if (new := _with_labels(config, labels, _labels_in(tasks))) != config:
            studio.configure(new)

        waiting = _renew(space, studio, [t for t in tasks if not t["annotations"]], file)
        space.release(HOLDER)  # What a round that was cut short still holds.
        offers = []
        if (room := budget - waiting) > 0:
            offers = space.next_batch(room, annotator=HOLDER, strategy=strategy, policy=policy)
        there = set(map(_id, tasks))
        if fresh := [offer for offer in offers if offer.sentence.id not in there]:
            # There first: tasks that are not recorded here are found by the next round.
            studio.add(_tasks_of([offer.sentence for offer in fresh]))
            _record(space, fresh, file)
        space.release(HOLDER)
        log.info(
            "Added %s tasks; %s are open at %s/projects/%s",
            *(f"{len(fresh):,}", f"{waiting + len(fresh):,}", studio.url, studio.number),
        )
    if refusal:
        raise InputError(refusal)
    return lesson


def _id(task: Json) -> str | None:
    """None for a task that somebody else put there."""
    return task["data"].get(OUR_ID)


def _without_doubles(studio: Studio, tasks: list[Json]) -> list[Json]:
    """An import that the server finished after we had given up on it may have been made again."""
    seen, kept = set[str | None](), []
    for task in sorted(tasks, key=lambda task: not _is_touched(task)):
        if _id(task) and _id(task) in seen and not _is_touched(task):
            studio.remove(task)
        else:
            kept.append(task)
        seen.add(_id(task))
    return kept


def _is_touched(task: Json) -> bool:
    return bool(task["annotations"] or task.get("drafts"))


def _pull(space: Workspace, studio: Studio, tasks: list[Json], file: Path, force: bool) -> Lesson:
    answered, known = [], space.ledger.labels.spellings.keys()
    for task in (task for task in tasks if task["annotations"]):
        if unknown := _labels_in([task | {"drafts": []}]) - known:
            place = f"{studio.url}/projects/{studio.number}/data?task={task['id']}"
            log.warning(
                "Left for later, since the project has no label %s: %s", brief(min(unknown)), place
            )
        else:
            answered.append(task)
    if not answered:
        return Lesson()
    file.write_text("[" + ",\n".join(map(json.dumps, answered)) + "]", "ascii")
    return space.teach(file, skip_unknown=True, force=force)


def _renew(space: Workspace, studio: Studio, tasks: list[Json], file: Path) -> int:
    """Give the open tasks the tagger's present suggestions, and return how many there are."""
    out, unrecorded, count = set(space.out()), [], 0
    for task in track([task for task in tasks if _id(task)], "Renewing suggestions"):
        try:
            record = space.record(str(_id(task)))
        except InputError:  # Its text has been taken out of the project.
            continue
        if space.ledger.finished(record.number) and not _is_touched(task):  # Answered elsewhere.
            studio.remove(task)
            continue
        count += 1
        sentence = replace(record.sentence, tags=record.suggestion, origins=None)
        if sentence.tags is not None:
            studio.suggest(task, _tasks_of([sentence])[0]["predictions"][0]["result"])
        if sentence.id not in out and not record.answers:
            unrecorded.append(Offer(record.number, sentence, "chosen", None, ()))
    if unrecorded:
        _record(space, unrecorded, file)
    return count


def _record(space: Workspace, offers: Sequence[Offer], file: Path) -> None:
    file.write_text(json.dumps(_tasks_of([offer.sentence for offer in offers])), "ascii")
    space.send(offers, file)


def _tasks_of(sentences: Sequence[Sentence]) -> list[Json]:
    write_corpus(sentences, "label-studio", text := io.StringIO(), suggested_by=MODEL)
    return json.loads(text.getvalue())


def _labels_in(tasks: Iterable[Json]) -> set[str]:
    """Label Studio will not part with a label that an answer or a draft uses."""
    answers = (a for task in tasks for a in (*task["annotations"], *task.get("drafts", ())))
    results = (r for a in answers if isinstance(a, dict) for r in a.get("result") or ())
    return {label for result in results for label in result.get("value", {}).get("labels", ())}


def _with_labels(config: str, labels: Sequence[str], used: set[str]) -> str:
    """The config with the project's labels. Whatever else its owner has set up there stays."""
    view = ElementTree.fromstring(config)
    if (group := view.find(".//Labels[@name='label']")) is None:
        raise InputError('the labelling config in Label Studio has lost its <Labels name="label">')
    there = {str(element.get("value")): element for element in group.findall("Label")}
    gone = there.keys() - {*labels, *used}
    new = [label for label in labels if label not in there]
    for label in gone:
        group.remove(there[label])
    group.extend(ElementTree.Element("Label", value=label) for label in new)
    return ElementTree.tostring(view, "unicode") if gone or new else config

"""`Project`, with a method for each labelling command."""

import logging
import math
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

from lightdal.active import Unit
from lightdal.corpus import Corpus, Sentence, TagSet, read_corpus
from lightdal.corpus.limits import check_labels
from lightdal.corpus.options import Options
from lightdal.corpus.write import format_for
from lightdal.errors import InputError, require_count
from lightdal.leaqi.guides.name_lists import read_name_lists
from lightdal.leaqi.guides.named import Guides
from lightdal.leaqi.guides.tagged import Reread
from lightdal.project import creation
from lightdal.project.describing import describe_batch, describe_text
from lightdal.project.exchange import outputs
from lightdal.project.exchange.teaching import Lesson
from lightdal.project.learning import enlisting
from lightdal.project.migration import open_store
from lightdal.project.record import holds
from lightdal.project.record.answering import checked_annotator
from lightdal.project.record.folder import is_project, require_free, unmake, write_lock
from lightdal.project.record.labelset import checked_names
from lightdal.project.record.texts import Texts
from lightdal.project.workspace import NothingNew, Workspace
from lightdal.screen import counted
from lightdal.storage import PathLike

log = logging.getLogger(__name__)


class Project:
    """The project in `folder`, which `Project.init` made. Its tagger is at `folder/tagger`.

    Nothing is held between calls, so other processes may work on the same folder. The keywords
    from `encoding` on mean what they do in `read_corpus`.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        open_store(Path(folder)).close()

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @classmethod
    def init(
        cls,
        folder: PathLike,
        texts: PathLike | Iterable[PathLike | Sentence],
        labels: str | Sequence[str],
        *,
        encoder: str | None = None,
        source_tagger: PathLike | None = None,
        gazetteer: PathLike | None = None,
        evaluation: int | None = None,
        seed: int = 0,
        guide: Guides = None,
        no_wait: bool = False,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | Sequence[str] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> Self:
        """Split and encode the texts, and set `evaluation` random sentences aside.

        One of the texts may be a project, whose sentences, answers and sample are carried over.
        Labels for people, places or organisations start from the shipped tagger, unless
        `source_tagger` is "none" or another one. With `no_wait`, nothing is encoded yet.
        """
        folder, tagset = Path(folder), TagSet(checked_names(labels))
        if not tagset.labels:
            raise InputError("a project needs at least one label, as in --labels PER,LOC")
        check_labels("--labels", len(tagset.labels), "Merge the rare ones, or leave them out.")
        require_count("the seed", seed, least=0)
        require_count("the evaluation sample", evaluation or 0, least=0)
        if not creation.is_unfinished(folder):
            require_free(folder)
        names = read_name_lists(gazetteer, tagset.labels, encoding) if gazetteer else None
        given, reread = _read(
            texts, encoding, tag_field, text_field, tag_names, read_as, language, id_field, offsets
        )
        guides = enlisting.opened(
            guide, tagset, [x.tokens for x in given.sentences], reread, encoding
        )
        setup = creation.setup_for(encoder, source_tagger, tagset, creation.earlier_project(given))
        settings = {"seed": seed, "sample_size": evaluation}
        is_new = creation.create(folder, given, tagset, setup, names, settings, wait=not no_wait)
        with Workspace(folder) as space:
            try:
                known = () if is_new else [each.name for each in space.panel(space.ledger).members]
                space.consult({k: x for k, x in guides.items() if k not in known}, wait=not no_wait)
                if not no_wait:
                    space.save_tagger()
            except KeyboardInterrupt:
                raise KeyboardInterrupt("Run the same command to go on.") from None
            except (InputError, OSError) as error:
                if not is_new:
                    raise
                unmake(folder)
                raise type(error)(f"{error}. No project was made.") from None
            if merged := len(given.sentences) - len({s.tokens for s in given.sentences}):
                log.info("%s merged.", counted(merged, "duplicate"))
            describe_text(space, given)
        return cls(folder)

    def add(
        self,
        texts: PathLike | Iterable[PathLike | Sentence] = (),
        *,
        guide: Guides = None,
        no_wait: bool = False,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | Sequence[str] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> int:
        """Add text or guides, and return how many sentences were new. Only those are encoded.

        Without `no_wait`, this also encodes whatever earlier text is still waiting.
        """
        given, reread = _read(
            texts, encoding, tag_field, text_field, tag_names, read_as, language, id_field, offsets
        )
        if given.projects:
            raise InputError(
                f"{given.projects[0]} is a project: export its labels, add that file and teach it"
            )
        with Workspace(self.folder) as space:
            before = space.counts()["sentences"]
            pool = space.store.words(range(len(space.ledger.text.active))) if guide else []
            pool += [sentence.tokens for sentence in given.sentences]
            guides = enlisting.opened(guide, space.ledger.tagset, pool, reread, encoding)
            try:
                if given.sentences or given.files:
                    space.add(given, wait=not no_wait)
                    log.info("Added %s.", space.history()[-1].summary)
            except NothingNew:
                log.info("The project has all of these sentences already.")
            space.consult(guides, wait=not no_wait)
            if no_wait:
                space.leave_tagger()
            else:
                space.encoding.features(space.ledger, math.inf)
                space.renew()
            describe_text(space, given)
            return int(space.counts()["sentences"] - before)

    def labels(
        self,
        *,
        add: str | Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        drop: str | Sequence[str] = (),
        describe: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Change the labels, if asked to, and return them. Renaming to one that exists merges."""
        with Workspace(self.folder) as space:
            if add or rename or drop or describe:
                entities = space.counts()["entities"]
                change = space.relabel(add=add, rename=rename, drop=drop, describe=describe)
                log.info("Change %s: %s", change, space.ledger.events[change].summary)
                if lost := sum(entities[name] for name in checked_names(drop)):
                    log.info(
                        "Entities that are now none: %s. `undo` brings them back.", f"{lost:,}"
                    )
                for label in (label for label in space.labels() if label.unchecked and add):
                    log.info(
                        "%s were answered before %s was added, and say nothing against it. Once a "
                        "batch has a few, `lightdal review --label` offers the likeliest first.",
                        *(counted(label.unchecked, "sentence"), label.name),
                    )
            return list(space.ledger.tagset.labels)

    def select(
        self,
        budget: int,
        out: PathLike,
        *,
        unit: Unit = "sentences",
        strategy: str | None = None,
        policy: PathLike | None = None,
        format: str | None = None,
        release: bool = False,
        annotator: str | None = None,
        overlap: float = 0.0,
    ) -> list[Sentence]:
        """Write the next batch, and return its sentences with their suggested tags, if any.

        They are not chosen again while they are out. `release` first puts back all that are out.
        `overlap` is the share of the batch that another person than `annotator` labels too.
        """
        out, name = Path(out), checked_annotator(annotator)
        format = format_for(out, format)
        with Workspace(self.folder) as space, write_lock(self.folder):
            outputs.require_writable(space.ledger, out)
            busy = (
                0
                if release
                else len({*space.ledger.out, *(x.number for x in holds.holds_in(space.store))})
            )
            batch = space.next_batch(
                budget,
                unit,
                annotator=name,
                overlap=overlap,
                release=release,
                strategy=strategy,
                policy=policy,
            )
            try:
                if not batch and outputs.is_still_out(space.ledger, out):
                    raise InputError(
                        f"no sentence is left for this budget, and {out} is a batch that is still "
                        "out: label and teach it, or give --release to choose from it again"
                    )
                # The file comes first: one that is not recorded can still be labelled and taught.
                outputs.write_batch(space.ledger, batch, name, format, out)
                space.send(batch, out, name, release=release)
            except BaseException:
                with suppress(OSError):
                    holds.let_go(space.store, name, [offer.number for offer in batch])
                raise
            describe_batch(batch, budget, unit, f"{out} as {format}", busy)
            _catch_up(space)
        return [offer.sentence for offer in batch]

    def teach(
        self,
        file: PathLike,
        *,
        confirmed: bool = False,
        skip_unknown: bool = False,
        annotator: str | None = None,
        dry_run: bool = False,
        force: bool = False,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | Sequence[str] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> Lesson:
        """Import all of an export or none of it, and retrain.

        Args:
            confirmed: Somebody read every row, so unchanged suggestions and empty rows count.
            skip_unknown: Leave out rows whose text is not in the project, and do not refuse them.
            annotator: Whose answers they are, whatever the file says.
            dry_run: Only say what would change.
            force: Import it even if it looks like rows that nobody read.
        """
        options = Options.of(
            encoding, tag_field, text_field, tag_names, read_as, language, id_field, offsets
        )
        with Workspace(self.folder) as space:
            return space.teach(
                file,
                options,
                annotator=annotator,
                confirmed=confirmed,
                skip_unknown=skip_unknown,
                dry_run=dry_run,
                force=force,
            )

    def review(
        self,
        out: PathLike,
        *,
        suspect: bool = False,
        disputed: bool = False,
        label: str | None = None,
        search: str | None = None,
        budget: int | None = None,
        format: str | None = None,
    ) -> list[Sentence]:
        """Write labelled sentences to correct and `teach`, and return them with their tags."""
        asked = {"suspect": suspect, "disputed": disputed, "label": label, "search": search}
        if len(kinds := [kind for kind, value in asked.items() if value not in (None, False)]) != 1:
            raise InputError("choose one of --suspect, --disputed, --label and --search")
        out = Path(out)
        format = format_for(out, format)
        with Workspace(self.folder) as space:
            outputs.require_writable(space.ledger, out)
            found = space.review(
                suspect=suspect, disputed=disputed, label=label, search=search, budget=budget
            )
            whole = [x for x in found if format == "jsonl" or None not in (x.sentence.tags or ())]
            if len(whole) < len(found):
                partly = counted(len(found) - len(whole), "partly labelled sentence")
                log.warning("%s left out, which only jsonl can hold", partly)
            found = whole
            detail = {"by": kinds[0], "label": space.ledger.labels.keys.get(label or "", "")}
            outputs.write_review(space.store, found, detail, format, out)
        log.info("Wrote %s to %s as %s", counted(len(found), "sentence"), out, format)
        if found:
            log.info("Correct them, delete the rows that you do not read, and teach the file.")
        return [record.sentence for record in found]

    def history(self) -> list[dict[str, Any]]:
        """What `lightdal history --json` prints, oldest first."""
        keys = ("id", "kind", "time", "annotator", "summary", "undone")
        with Workspace(self.folder) as space:
            return [{key: getattr(change, key) for key in keys} for change in space.history()]

    def undo(self, id: int | None = None) -> int:
        """Take back a change, by default the latest, and return the id of this undo."""
        with Workspace(self.folder) as space:
            change = space.undo(id)
            log.info("Change %s %s", change.id, change.summary)
        return change.id

    def annotate(self, *, annotator: str | None = None, words: bool = False) -> None:
        """Label in the terminal until the person quits: by spans, or only the `words` in doubt."""
        from lightdal.project.terminal import annotate

        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
            raise InputError("annotate needs a terminal; elsewhere, use select and teach")
        name = checked_annotator(annotator)
        with Workspace(self.folder, live=True) as space:
            annotate(space, name, words=words)

    def serve(
        self,
        port: int = 8417,
        host: str = "127.0.0.1",
        *,
        strategy: str | None = None,
        policy: PathLike | None = None,
        overlap: float = 0.0,
        new_token: bool = False,
    ) -> None:
        """Print the labelling page's address, and serve it until Ctrl-C."""
        from lightdal.project.page import serve

        serve(
            self.folder,
            port,
            host,
            strategy=strategy,
            policy=policy,
            overlap=overlap,
            new_token=new_token,
        )

    def sync(
        self,
        label_studio: str,
        *,
        budget: int = 50,
        strategy: str | None = None,
        policy: PathLike | None = None,
        force: bool = False,
    ) -> Lesson:
        """Take new answers from the Label Studio at this URL, and keep `budget` tasks open."""
        from lightdal.project.studio import sync

        return sync(
            self.folder, label_studio, budget=budget, strategy=strategy, policy=policy, force=force
        )

    def status(self) -> dict[str, Any]:
        """What `lightdal status --json` prints."""
        with Workspace(self.folder) as space:
            _catch_up(space)
            return space.status()

    def export(self, out: PathLike, *, format: str | None = None) -> int:
        """Write the labelled sentences in the order of the texts, and return how many."""
        with Workspace(self.folder) as space:
            count = space.export(out, format)
            _catch_up(space)
        return count


def _read(
    texts: PathLike | Iterable[PathLike | Sentence], *options: Any
) -> tuple[Texts, Reread | None]:
    """Also the way to read their files again, for a guide that is one of their columns."""
    names = (
        "encoding",
        "tag_field",
        "text_field",
        "tag_names",
        "read_as",
        "language",
        "id_field",
        "offsets",
    )
    reading = dict(zip(names, options, strict=True))
    items = [texts] if isinstance(texts, str | os.PathLike) else list(texts)
    files = [x for x in items if isinstance(x, str | os.PathLike) and not is_project(Path(x))]

    def reread(**changes: Any) -> list[Corpus]:
        return [read_corpus(file, **reading | changes) for file in files]

    return Texts.read(items, partial(read_corpus, **reading)), reread if files else None


def _catch_up(space: Workspace) -> None:
    """A killed command may have left the tagger behind. That stops no other work."""
    try:
        if space.encoding.ready(space.ledger):
            space.save_tagger()
    except (InputError, OSError) as error:
        log.warning("The tagger is behind the labels, and cannot be renewed: %s", error)

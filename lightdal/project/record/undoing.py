"""Taking a change back, unless a later one rests on it."""

from lightdal.errors import InputError
from lightdal.project.record.history import NO_CHANGES, Event, add_event, root_of
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store
from lightdal.screen import counted


def undo(
    store: Store, ledger: Ledger, number: int | None, annotator: str | None, key: str | None
) -> int:
    """Within a transaction, which a refusal takes back."""
    changes = {n: event for n, event in ledger.events.items() if event.kind not in NO_CHANGES}
    if number is not None and (type(number) is not int or number not in changes):
        raise InputError(f"there is no change {number!r}: `lightdal history` lists them")
    event = changes[max(changes) if number is None else number]
    if event.kind == "init":
        raise InputError("there is nothing to undo but the project's start: delete its folder")
    if event.number in ledger.undone:
        raise InputError(
            f"change {event.number} is undone already. To bring it back, undo change "
            f"{ledger.undone[event.number]}."
        )
    root = root_of(event, ledger.events)
    latest = max(n for n, other in changes.items() if root_of(other, ledger.events) is root)
    if event is not root and event.number != latest:
        raise InputError(f"change {latest} has since decided about the same: undo that instead")
    _require_nothing_rests_on(root, ledger)
    verb = "brought back" if root.number in ledger.undone else "undid"
    summary = f"{verb} change {root.number} ({root.kind}: {root.summary})"
    if root.kind == "add" and verb == "undid" and (hidden := _answered(root, ledger)):
        summary += f", with the answers about {counted(hidden, 'sentence')}"
    if root.kind == "labels" and verb == "undid" and (lost := _marked(root, ledger)):
        summary += f", with the {lost:,} entities that had the new labels"
    new = add_event(store, "undo", summary, annotator=annotator, undoes=event.number, key=key)
    if root.kind == "labels" and not ledger.updated(store).labels.keys:
        raise InputError(f"undoing change {event.number} would leave no label: add another first")
    return new


def _require_nothing_rests_on(root: Event, ledger: Ledger) -> None:
    def touched(event: Event) -> set[str]:
        return set(event.detail.get("labels", {}).get("touches", ()))

    mine, back = touched(root), root.number in ledger.undone
    for other in reversed(list(ledger.events.values())) if mine else ():
        if other.number == root.number or not mine & touched(other):
            continue
        if other.number > root.number and other.number not in ledger.undone:
            raise InputError(
                f"change {other.number} ({other.summary}) came later and concerns the same "
                "labels: undo that first"
            )
        # It was made while that one was in force.
        if back and other.number < root.number < ledger.undone.get(other.number, 0):
            raise InputError(
                f"change {root.number} rests on change {other.number} ({other.summary}), which is "
                "undone: bring that back first"
            )


def _marked(added: Event, ledger: Ledger) -> int:
    names = {ledger.labels.names.get(key) for key in added.detail["labels"].get("add", ())}
    return sum(label in names for each in ledger.standing.values() for label in each.tally.entities)


def _answered(added: Event, ledger: Ledger) -> int:
    others = [e for e in ledger.in_force("init", "add") if e.number != added.number]
    kept = [span for event in others for span in event.detail["sentences"]]
    return sum(not any(first <= n < stop for first, stop in kept) for n in ledger.standing)

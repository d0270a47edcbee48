"""What goes into a person's next batch: a share for the evaluation sample, a share that somebody
else labels too, and for the rest what the strategy wants most.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain, islice

import numpy as np

from lightdal.active import Budget
from lightdal.corpus import Bools, Ints
from lightdal.project.learning import evaluation
from lightdal.project.record.holds import Hold, Reason
from lightdal.project.record.ledger import Ledger

Choice = Callable[[Bools, Budget], Ints]
"""From the sentences that are taken, and a budget, to those chosen."""


class Desk:
    """Who has which sentence at one moment. With `release`, nobody has any."""

    def __init__(self, ledger: Ledger, holds: Sequence[Hold], *, release: bool = False) -> None:
        self.ledger, self.holds = ledger, holds
        self.with_: defaultdict[int, list[str | None]] = defaultdict(list)
        for number, batches in () if release else ledger.out.items():
            self.with_[number] += [batch.annotator for batch in batches]
        for hold in () if release else holds:
            self.with_[hold.number].append(hold.annotator)

    def people(self, number: int) -> list[str | None]:
        """Those who have answered it, or are about to."""
        answers = self.ledger.standing[number].answers if number in self.ledger.standing else ()
        return [answer.annotator for answer in answers] + self.with_.get(number, [])

    @cached_property
    def used(self) -> Bools:
        """The sentences that have cost somebody work, or are about to."""
        used = np.zeros(len(self.ledger.text.active), bool)
        used[[*self.ledger.standing, *self.with_]] = True
        return used

    @cached_property
    def taken(self) -> Bools:
        """Those that no strategy may choose."""
        taken = self.used | ~self.ledger.text.active
        taken[self.ledger.text.sample] = True
        return taken

    def batch(
        self,
        budget: Budget,
        annotator: str | None,
        overlap: float,
        choose: Choice,
        rng: np.random.Generator,
    ) -> list[Hold]:
        """In random order, so that a batch left half done has its share of each kind."""
        costs, picks = budget.costs(self.ledger.text.lengths), dict[int, Reason]()

        def left() -> int:
            return budget.total - int(costs[list(picks)].sum())

        def add(numbers: Iterable[int], reason: Reason) -> None:
            picks.update(dict.fromkeys(map(int, numbers), reason))

        if overlap:
            add(self._shared(annotator, costs, overlap * budget.total, left(), rng), "overlap")
        sample = self.ledger.text.sample
        waiting = [
            n for n in sample.tolist() if n not in self.with_ and not self.ledger.finished(n)
        ]
        owed = evaluation.SHARE * (costs @ self.used + left()) - costs[sample] @ self.used[sample]
        # A large import leaves a debt, which somebody who goes one by one does not pay all at once.
        its_turn = not self.ledger.sampled.intersection(self._latest(annotator, 1))
        most = min(max(budget.total // 2, its_turn), left())
        add(evaluation.due(waiting, costs, float(owed), most), "evaluation")
        free = len(self.taken) - int(self.taken.sum())
        chosen = choose(self.taken, Budget(left(), budget.unit)) if left() and free else ()
        add(chosen, "chosen")
        if len(chosen) == free and left():
            add(
                evaluation.due([n for n in waiting if n not in picks], costs, left(), left()),
                "evaluation",
            )
        return [Hold(int(n), annotator, picks[n]) for n in rng.permutation(sorted(picks))]

    def recheck(self, wanted: Sequence[int], annotator: str | None, budget: Budget) -> list[Hold]:
        """Now and then the first of these old sentences that is still unchecked for a label."""
        standing, costs = self.ledger.standing, budget.costs(self.ledger.text.lengths)
        if any(self._answered_before(number) for number in self._latest(annotator, 2)):
            return []
        for number in wanted:
            free = number in standing and number not in self.with_ and costs[number] <= budget.total
            if free and standing[number].tally.unchecked and standing[number].answers[-1].tags:
                return [Hold(number, annotator, "recheck")]
        return []

    def _answered_before(self, number: int) -> bool:
        return len(self.people(number)) > 1

    def _latest(self, annotator: str | None, count: int) -> list[int]:
        """The last sentences that this person was given one at a time."""
        held = (hold.number for hold in reversed(self.holds) if hold.annotator == annotator)
        events = (self.ledger.events[n] for n in range(self.ledger.last, 0, -1))
        own = (e for e in events if e.annotator == annotator and "numbers" in e.detail)
        return list(islice(chain(held, (e.detail["numbers"][0] for e in own)), count))

    def _shared(
        self, annotator: str | None, costs: Ints, share: float, most: int, rng: np.random.Generator
    ) -> list[int]:
        """Random ones of those that just one other person has labelled or is labelling.

        The last is taken with the chance that makes the share right on average.
        """
        people = {number: set(names) for number, names in self.with_.items()}
        for number, standing in self.ledger.standing.items():
            names = {answer.annotator for answer in standing.answers}
            whole = standing.now and standing.now.complete
            people[number] = people.get(number, set()) | names | (set() if whole else {annotator})
        once = sorted(
            n for n, names in people.items() if len(names) == 1 and annotator not in names
        )
        chosen, spent = [], 0
        for number in rng.permutation(once).tolist():
            if spent + costs[number] > most or spent + rng.random() * costs[number] >= share:
                break
            chosen.append(number)
            spent += costs[number]
        return chosen

"""The `good` tagger: a CRF on rich features that also learns from unlabelled sentences."""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np

from lightdal import crf
from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed, TagSet, offsets_of
from lightdal.crf.linear import refit
from lightdal.taggers.base import Lattice
from lightdal.taggers.linear import CRFTagger

UNLABELLED_WORDS = 15_000
L2 = 0.04
GUESS_WEIGHT = 0.3
SURE_OF_A_NAME, SURE_OF_NO_NAME = 0.5, 0.95
ITERATIONS, GUESS_ITERATIONS, TAUGHT_ITERATIONS = 150, 20, 40


@dataclass(frozen=True, eq=False)
class Schooling:
    """What every `good` tagger of one text starts from."""

    untrained: CRFTagger  # Its weights are what the penalty pulls towards.
    unlabelled: Packed  # The rich features of a sample of the text. It may be empty.

    def trained(
        self, features: Packed, tags: Ints, allowed: Bools | None = None, taught: Ints | None = None
    ) -> CRFTagger:
        """Learn the labels, and then once more together with its own guesses on the sample.

        `allowed`, (tokens, K), narrows the tags of the tokens whose tag is unknown. `taught` are
        a better tagger's guesses, which take the place of its own.
        """
        tagger, tagset = copy.copy(self.untrained), self.untrained.tagset
        labelled = (tags != UNKNOWN).any()
        if not labelled and taught is None:
            return tagger
        prior = tagger.model
        l2 = penalty(tags if labelled or taught is None else taught, tagset)
        fit = partial(refit, prior=prior, l2=l2, coupling=coupling(tagset), tolerance=1e-4)
        if labelled:
            tagger.model = fit(
                features.values,
                features.offsets,
                tags,
                prior,
                allowed=allowed,
                iterations=ITERATIONS,
            )
        if len(self.unlabelled.values):
            both = np.concatenate([features.values, self.unlabelled.values])
            if allowed is not None:
                allowed = np.pad(allowed, ((0, len(both) - len(tags)), (0, 0)), constant_values=1)
            guessed = guesses(tagger.predict(self.unlabelled), tagset) if taught is None else taught
            tagger.model = fit(
                both,
                offsets_of([*features.lengths, *self.unlabelled.lengths]),
                np.concatenate([tags, guessed]),
                tagger.model,
                allowed=allowed,
                weights=np.where(np.arange(len(both)) < len(tags), 1, GUESS_WEIGHT),
                iterations=GUESS_ITERATIONS if taught is None else TAUGHT_ITERATIONS,
            )
        return tagger


def penalty(tags: Ints, tagset: TagSet) -> float:
    """It grows as the root of the evidence: the labelled words that lie in entities.

    So sentences that were drawn at random, and hold few names, are not held back by a penalty
    that suits chosen ones.
    """
    return L2 * float(np.sqrt(1 + (tagset.kinds[tags[tags != UNKNOWN]] >= 0).sum()))


def coupling(tagset: TagSet) -> Floats:
    """The inverse of the tags' prior covariance, in which a tag's weights are a sum of three:
    its own, its label's, and those of all tags that begin, or all that continue, an entity.
    """
    entity = tagset.kinds >= 0
    if entity.all():
        return np.eye(len(tagset))
    same_label = tagset.kinds[:, None] == tagset.kinds
    same_place = tagset.begins[:, None] == tagset.begins
    shared = (1.0 * same_label + same_place) * np.outer(entity, entity)
    return np.linalg.inv(np.diag(np.where(entity, 0.5, 1.5)) + shared)


def guesses(lattice: Lattice, tagset: TagSet) -> Ints:
    """The best tags, left unknown where the tagger doubts. It misses more than it invents."""
    analysis = lattice.apply(crf.analyse)
    tags = analysis.tags
    enough = np.where(tagset.kinds[tags] >= 0, SURE_OF_A_NAME, SURE_OF_NO_NAME)
    return np.where(analysis.marginals[np.arange(len(tags)), tags] > enough, tags, UNKNOWN)

"""Rebuild the tagger of people, places and organisations that comes with lightdal.

    python benchmarks/build_shipped_tagger.py [--out lightdal/taggers/shipped]

It learns on openly licensed corpora alone. Each is standardised by itself, as a user's text is.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpora import dataset

from lightdal import read_corpus
from lightdal.active.dataset import Dataset
from lightdal.active.task import DIMENSIONS
from lightdal.corpus import Packed, TagSet, offsets_of
from lightdal.corpus.catalogue import CATALOGUE
from lightdal.encoders import DEFAULT_ENCODER, Projection, cached_features, open_encoder
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.appraisal import PLAIN, Trial, appraised, sentences_with
from lightdal.taggers.text import SHIPPED
from lightdal.taggers.training import Training

WITH_TRAIN_SPLITS, WHOLE = ("uner/da_ddt", "uner/pt_bosque", "uner/hr_set"), "uner/en_ewt"
TERMS = """\
The tagger in this folder was trained on the corpora below, and is shared under their licence,
CC BY-SA 4.0 (https://creativecommons.org/licenses/by-sa/4.0/). It holds none of their text.

"""


def joined(parts: list[Packed]) -> Packed:
    lengths = np.concatenate([part.lengths for part in parts])
    return Packed(np.concatenate([part.values for part in parts]), offsets_of(lengths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    out, encoder = parser.parse_args().out, open_encoder(DEFAULT_ENCODER)
    sources = [*map(dataset, WITH_TRAIN_SPLITS), Dataset.checked(WHOLE, read_corpus(WHOLE))]
    tagset, texts, tags = TagSet(("PER", "LOC", "ORG")), [], []
    for source in sources:
        texts.append(cached_features(encoder, [each.tokens for each in source.pool], source.name))
        # Croatian alone also marks other names, as OTH.
        codes = np.array([tagset.codes.get(name, 0) for name in source.tagset.names])
        tags.append(codes[source.gold(source.pool).values])

    projection = Projection.fit(*texts, dimensions=DIMENSIONS)
    own = [projection.standardised_on(x)(x) for x in texts]
    common = projection.standardised_on(joined(texts))

    def trained(without: int | None) -> CRFTagger:
        head, kept = CRFTagger(tagset, DIMENSIONS), [i for i in range(len(own)) if i != without]
        head.update(joined([own[i] for i in kept]), np.concatenate([tags[i] for i in kept]))
        return head

    # Its users bring other languages and topics, so each fold is a whole corpus.
    trials = [
        Trial.of(trained(i).predict(common(text)), tags[i], tagset, is_fold=True)
        for i, text in enumerate(texts)
    ]
    words = [each.tokens for source in sources for each in source.pool]
    labelled = sentences_with(words, Packed(np.concatenate(tags), joined(own).offsets), tagset)
    training = replace(Training.of(labelled, encoder.name), from_shipped=True)
    found = appraised(training, trials, PLAIN, "its {} sentences, each corpus held out in turn")
    TextTagger.of(encoder, common, trained(None)).with_appraisal(found).save(out)
    published = {source.name: CATALOGUE[source.name] for source in sources}
    credits = (f"{name}: {each.credit}, {each.licence}\n" for name, each in published.items())
    (out / "CREDITS.txt").write_text(TERMS + "".join(credits), "utf-8")


if __name__ == "__main__":
    main()

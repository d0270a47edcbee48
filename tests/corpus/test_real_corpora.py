import csv
import os
import re

import pytest

from lightdal.corpus import FORMATS, read_corpus, read_rows, write_corpus
from lightdal.corpus.catalogue import CATALOGUE, GITHUB
from lightdal.errors import InputError

# Sentences, and entities or tagged words, in each split.
COUNTS = {
    "conll2003/en": ([14041, 3250, 3453], [23499, 5942, 5648]),
    "conll2003/de": ([12153, 2867, 3005], [11851, 4833, 3673]),
    "conll2002/es": ([8323, 1915, 1517], [18798, 4352, 3559]),
    "conll2002/nl": ([15806, 2895, 5195], [13344, 2616, 3941]),
    "uner/da_ddt": ([4383, 564, 565], [3028, 379, 447]),
    "uner/pt_bosque": ([7018, 1172, 1167], [8101, 1401, 1215]),
    "uner/hr_set": ([6914, 960, 1136], [9264, 1373, 1536]),
    "uner/en_ewt": ([2001, 2077], [966, 1088]),
    "uner/sv_pud": ([1000], [1029]),
    "uner/zh_pud": ([1000], [1139]),
    "wnut17": ([3394, 1009, 1287], [1975, 836, 1079]),
    "ud/el_gdt": ([1662, 403, 456], [42326, 10443, 10672]),
    "ud/en_pud": ([1000], [21180]),
}


def spans(corpus):
    return sum(len(sentence.spans()) for sentence in corpus)


def assert_round_trips(corpus, path):
    for format in FORMATS:
        write_corpus(corpus, format, path)
        again = read_corpus(path)
        assert [(s.tokens, s.tags) for s in again] == [(s.tokens, s.tags) for s in corpus]
        if format != "conll":  # Which has no text for offsets to point into.
            assert [(s.layout(), s.spans()) for s in again] == [
                (s.layout(), s.spans()) for s in corpus
            ]


def noted(notes, what):
    return sum(int(n) for note in notes for n in re.findall(rf"{what}: (\d+)", note))


@pytest.mark.parametrize("name", COUNTS)
def test_published_counts(shared_data, name):
    corpus = read_corpus(shared_data / name)
    parts = [corpus.split(split) for split in corpus.splits]
    assert (list(map(len, parts)), list(map(spans, parts))) == COUNTS[name]


@pytest.mark.parametrize(
    ("split", "documents", "entities"),
    [("train", 350, 6732), ("dev", 50, 1162), ("test", 100, 2052)],
)
def test_every_scienceie_span_is_kept_or_counted(shared_data, split, documents, entities):
    corpus = read_corpus("scienceie").split(split)
    assert len({sentence.document for sentence in corpus}) == documents
    assert spans(corpus) + noted(corpus.notes, "overlaps") == entities


@pytest.mark.parametrize(
    ("name", "field", "count", "skipped"),
    [
        ("doccano_araucania/dataset_araucania.jsonl", None, 176, 0),
        ("doccano_multileg/133386_en.jsonl", None, 11, 0),
        ("doccano_multileg/243341_en.jsonl", None, 43, 0),
        ("prodigy/fashion_brands_eval.jsonl", None, 500, 0),
        ("prodigy/test_annotated.jsonl", None, 523, 4),
        ("inception_yoruba/combined_text_file.conll", None, 745, 0),
        ("tokens_jsonl_skillspan/dev.json", "tags_skill", 3174, 0),
    ],
)
def test_exports_read_and_survive_each_format(shared_data, tmp_path, name, field, count, skipped):
    path = shared_data / "exports" / name
    rows, notes = read_rows(path, tag_field=field)
    assert len(rows) + noted(notes, "rows without text left out") == count
    corpus = read_corpus(path, tag_field=field)
    assert len(corpus) == len(rows) - skipped
    assert_round_trips(corpus, tmp_path / "out")


@pytest.mark.parametrize("name", [*COUNTS, "scienceie"])
def test_corpora_survive_each_format(shared_data, tmp_path, name):
    """LIGHTDAL_WHOLE_CORPORA=1 takes every sentence."""
    corpus = read_corpus(shared_data / name)
    whole = os.environ.get("LIGHTDAL_WHOLE_CORPORA")
    assert_round_trips(corpus if whole else corpus.test[:100], tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("prodigy/fashion_brands_patterns.jsonl", "not a corpus"),
        ("tokens_jsonl_skillspan/dev.json", "--tag-field"),
    ],
)
def test_exports_that_need_a_word(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        read_corpus(shared_data / "exports" / name)


def test_two_tag_columns_give_the_same_sentences(shared_data):
    for path in [
        *shared_data.glob("heuristics/leaqi/test_*"),
        shared_data / "conlleval/output.txt",
    ]:
        first, second = (read_corpus(path, tag_field=field) for field in ("-2", "-1"))
        assert [s.tokens for s in first] == [s.tokens for s in second]
    assert (spans(first), spans(second)) == (459, 539)


def test_the_catalogue_has_the_published_addresses_and_checksums(shared_data):
    with (shared_data / "MANIFEST.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    manifest = {f"{GITHUB}/{row['repo']}/{row['commit']}/{row['path']}": row for row in rows}
    for name, corpus in CATALOGUE.items():
        for file, checksum in corpus.files.items():
            row = manifest[f"{corpus.address}/{file}"]
            assert (row["file"].rpartition("/")[0], row["sha256"]) == (name, checksum)

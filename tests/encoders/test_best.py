from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from lightdal import InputError, Project, Sentence, load_tagger, read_corpus, simulate, train
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.corpus.sentence import runs
from lightdal.modules.fine_tuning import _Advancing
from lightdal.storage import cache_folder
from lightdal.taggers.lessons import Pace, lessons

SAMPLE = read_corpus("sample/en").train[:60]
PARTLY = [replace(s, tags=(*s.tags[:-3], None, None, None)) for s in SAMPLE[:12]]


def weights(folder):
    return safetensors.numpy.load_file(folder / "model.safetensors")


@pytest.fixture(scope="module")
def best(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("best")
    train(PARTLY, folder, texts=SAMPLE[12:], encoder=str(bert), effort="best")
    return folder


def test_the_upper_layers_are_tuned_and_the_tagger_has_learned_its_labels(best, bert):
    before, after = weights(bert), weights(best / "encoder")
    changed = {name for name in after if not np.array_equal(before[name], after[name])}
    assert {name[:16] for name in changed} == {"encoder.layer.1."}
    tagged = zip(PARTLY, load_tagger(best).tag(PARTLY), strict=True)
    pairs = [pair for given, found in tagged for pair in zip(given.tags, found.tags, strict=True)]
    assert np.mean([given == found for given, found in pairs if given not in (None, "O")]) > 0.9
    assert list((cache_folder() / "tuning").iterdir()) == []
    assert len({path.stat().st_mode for path in (best / "encoder").iterdir()}) == 1


def test_it_can_be_packaged_wherever_it_is_saved_again(best, tmp_path):
    load_tagger(best).save(tmp_path / "copy")
    assert main(["package", f"--tagger={tmp_path}/copy", f"--out={tmp_path}/model"]) == 0
    assert "12 labelled sentences" in (tmp_path / "model/README.md").read_text(encoding="utf-8")


def test_a_seed_repeats(best, bert, tmp_path):
    for seed in (0, 1):
        train(PARTLY, tmp_path, texts=SAMPLE[12:], encoder=str(bert), effort="best", seed=seed)
        again, first = ((f / "encoder/model.safetensors").read_bytes() for f in (tmp_path, best))
        assert (again == first) == (seed == 0)


def test_it_is_a_source_for_a_project_which_is_then_trained_and_scored(best, tmp_path, capsys):
    texts = [Sentence(s.tokens) for s in SAMPLE]
    options = {"source_tagger": best, "evaluation": 20}
    project = Project.init(tmp_path / "p", texts, "PER,LOC,ORG,MISC", **options)
    write_corpus(SAMPLE[:30], "conll", tmp_path / "done.conll")
    project.teach(tmp_path / "done.conll")
    assert main(["train", str(project.folder), "--effort=best", f"--out={tmp_path}/t"]) == 0
    assert "F1 on the evaluation sample" in capsys.readouterr().err
    assert load_tagger(tmp_path / "t").encoder.name.startswith(f"{tmp_path}/t/encoder")


def test_simulate_scores_it(bert):
    options = {"strategies": "random", "budget": 4, "query_size": 4, "seeds": 1}
    results = simulate(SAMPLE[:8], SAMPLE[:8], encoder=str(bert), effort="best", **options)
    assert results.setup["effort"] == "best"
    assert 0.2 < results.runs[0].curve[-1].score < results.ceilings["corpus"]


def test_ctrl_c_is_no_crash_and_leaves_nothing_behind(bert, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(_Advancing, "on_train_batch_end", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(PARTLY, tmp_path, encoder=str(bert), effort="best")
    assert [*tmp_path.iterdir(), *(cache_folder() / "tuning").iterdir()] == []


def test_it_needs_a_transformer(tmp_path):
    with pytest.raises(InputError, match="only a transformer"):
        train(PARTLY, tmp_path / "out", encoder="hashed", effort="best")
    with pytest.raises(InputError, match="only a transformer"):
        simulate(SAMPLE, SAMPLE, encoder="hashed", effort="best")
    assert not (tmp_path / "out").exists()


def test_lessons_swap_whole_names_within_a_label_and_keep_the_rest():
    cut = Sentence(("New", "York", "and", "Li", "Na"), ("B-LOC", None, "O", None, "I-PER"))
    given = [*SAMPLE, cut]
    seen = [each for batch in lessons(given, np.random.default_rng(0)) for each in batch]

    def names(sentences):
        return {(s.tokens[a:b], label) for s in sentences for a, b, label in runs(s.tags)}

    def frames(sentences):
        rows = (zip(s.tokens, s.tags, strict=True) for s in sentences)
        masked = ([word if tag in ("O", None) else tag for word, tag in row] for row in rows)
        return Counter(tuple(x for x in row if x[:2] != "I-") for row in masked)

    assert names(seen) == names(given)
    assert frames(seen) == frames(given * 8)
    assert seen.count(cut) == 8
    assert 0.3 < np.mean([sentence not in given for sentence in seen]) < 0.9


def test_parts_of_speech_are_not_swapped_and_more_labels_take_fewer_passes():
    given = [Sentence(("a", "cat"), ("DET", "NOUN")), Sentence(("the", "dog"), ("DET", "NOUN"))]
    assert {s for batch in lessons(given, np.random.default_rng(0)) for s in batch} == set(given)
    assert [Pace.of(words).passes for words in (10, 4000, 40_000, 10**7)] == [8, 8, 4, 2]

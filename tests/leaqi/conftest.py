import pytest

from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup
from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.sample import generate
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.token_level import learner_plans


@pytest.fixture(scope="session")
def texts():
    """A pool and a test set from the generated sample."""
    return tuple(
        Corpus((Sentence(*row) for row in generate("en", split)[:size]), split)
        for split, size in (("train", 150), ("test", 60))
    )


@pytest.fixture(scope="session")
def dataset(texts):
    return Dataset.checked("sample", texts[0], test=texts[1])


@pytest.fixture(scope="session")
def task(dataset):
    return Setup("hashed", 48).prepare(dataset)[0]


@pytest.fixture(scope="session")
def guidance(dataset, texts):
    return Guidance.of("gazetteer:sample/en", dataset, *texts)


@pytest.fixture
def whole_pass(task, guidance):
    def run(name, guidance=guidance, budget=None, seed=0, task=task, prepare=None, **sweeps):
        stream = learner_plans(name, budget, **sweeps)[0].start(task, guidance, seed)
        if prepare:
            prepare(stream)
        while not stream.done:
            stream.step()
        return stream

    return run

"""The module inside what programs wrap around it."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import distributed, nn
from torch.testing import assert_close

from lightdal.crf import marginals
from lightdal.crf.module import CRF

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


class Tagger(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 3)
        self.crf = CRF(3, tags=["O", "B", "I"], scheme="iob2")

    def forward(self, features, tags, mask):
        return -self.crf(self.linear(features), tags, mask, "mean")


def make_batch(positions, sentences):
    rng = torch.Generator().manual_seed(positions)
    features = torch.randn(positions, sentences, 4, generator=rng)
    return features, (features[..., 0] > 0).long(), features[..., 1] < 0.5


def gradients(model, *batch):
    model.zero_grad()
    model(*batch).backward()
    return [parameter.grad.clone() for parameter in model.parameters()]


def in_forks(function, count):
    """Runs function(rank) in forked children, which fail by raising."""
    children = [
        multiprocessing.get_context("fork").Process(target=function, args=(rank,), daemon=True)
        for rank in range(count)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join(600)
    return [child.exitcode for child in children]


def test_compiles_into_one_graph():
    model = Tagger()
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=True)
    for batch in (make_batch(6, 5), make_batch(9, 2)):
        assert_close(gradients(compiled, *batch), gradients(model, *batch))


def test_queries_compile():
    model, (features, _, mask) = Tagger(), make_batch(3, 2)

    def query(features):
        emissions = model.linear(features)
        return model.crf.marginals(emissions, mask), model.crf.confidence(emissions, mask)

    def decode(features):
        return model.crf.decode(model.linear(features), mask)

    found, expected = (
        torch.compile(query, backend="aot_eager", fullgraph=True)(features),
        query(features),
    )
    assert_close(found, expected)
    assert_close(*(torch.autograd.grad(x[1].sum(), model.linear.weight) for x in (found, expected)))
    assert torch.compile(decode, backend="aot_eager")(features) == decode(features)


@pytest.mark.skipif(
    torch.accelerator.is_available(), reason="autograd's device threads cannot fork"
)
def test_ddp_averages_the_gradients(tmp_path):
    model, batch = Tagger(), make_batch(6, 4)
    expected = gradients(model, *batch)

    def train(rank):
        torch.set_num_threads(1)
        store = distributed.FileStore(str(tmp_path / "store"), 2)
        distributed.init_process_group("gloo", store=store, rank=rank, world_size=2)
        wrapped = nn.parallel.DistributedDataParallel(model)
        for _ in range(2):
            assert_close(gradients(wrapped, *(x[:, rank::2] for x in batch)), expected)
        distributed.barrier()

    assert in_forks(train, 2) == [0, 0]


def test_threaded_kernels_run_after_a_fork(draw):
    batch = draw(0, [30] * 2000, 17)
    expected = marginals(**batch, threads=2)

    def run(_):
        assert (marginals(**batch, threads=2) == expected).all()

    assert in_forks(run, 1) == [0]


def test_python_threads_share_nothing(draw):
    batches = [draw(seed, [20] * 300, 9) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        for found, batch in zip(pool.map(lambda b: marginals(**b), batches), batches, strict=True):
            assert (found == marginals(**batch)).all()


def test_tensors_stay_on_their_device():
    """The meta device stands in for a GPU: mixing it with the CPU is an error too."""
    model = Tagger().to("meta")
    features, tags, mask = (x.to("meta") for x in make_batch(3, 2))
    assert all(gradient.is_meta for gradient in gradients(model, features, tags, mask))
    for query in (model.crf.marginals, model.crf.total_token_entropy, model.crf.confidence):
        assert query(model.linear(features), mask).is_meta


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("options", [{}, {"tags": ["O", "B-X", "I-X"], "scheme": "iob2"}])
def test_torchscript_gives_the_same_values_and_gradients(tmp_path, options):
    torch.manual_seed(0)
    crf = CRF(3, **options)
    torch.jit.script(crf).save(tmp_path / "crf.pt")
    scripted = torch.jit.load(tmp_path / "crf.pt")
    emissions, tags = torch.randn(4, 2, 3), torch.tensor([[1, 0], [2, 1], [0, 0], [0, 0]])
    mask = torch.tensor([[1, 1], [1, 1], [1, 0], [1, 0]])
    for model in (crf, scripted):
        model(emissions, tags, mask, reduction="token_mean").backward()
    torch.testing.assert_close(scripted.transitions.grad, crf.transitions.grad)
    assert scripted.decode(emissions, mask) == crf.decode(emissions, mask)
    for name in ("marginals", "total_token_entropy", "confidence"):
        torch.testing.assert_close(*(getattr(x, name)(emissions) for x in (scripted, crf)))
    with torch.inference_mode():
        assert scripted(emissions, tags) == crf(emissions, tags)

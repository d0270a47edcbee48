"""Linear-chain CRF inference on packed NumPy arrays. Importing this does not import torch.

`emissions` is `(tokens, K)`, and sentence `i` is its rows `offsets[i]:offsets[i + 1]`.
`transitions[i, j]` scores tag `i` followed by tag `j`; `start` and `end` score a sentence's first
and last tag. Any score may be `-inf`, which forbids. Results have the emissions' precision, and
depend neither on `threads` nor on what else is in the batch.
"""

from importlib.util import find_spec

if find_spec("lightdal.crf._native") is None:
    raise ImportError(
        "lightdal's C++ extension is not built for this Python. "
        "Run `pip install -e .` in the source folder, or install a wheel."
    )

from lightdal.crf._native import isa
from lightdal.crf.inference import (
    Analysis,
    analyse,
    confidence,
    log_partition,
    marginals,
    total_token_entropy,
    viterbi,
)

__all__ = [
    "Analysis",
    "analyse",
    "confidence",
    "isa",
    "log_partition",
    "marginals",
    "total_token_entropy",
    "viterbi",
]

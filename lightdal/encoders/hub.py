"""Which commit of a Hugging Face model a name stands for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightdal.errors import InputError

DEFAULT_ENCODER = "google-bert/bert-base-multilingual-cased"
DEFAULT_REVISION = "3f076fdb1ab68d5b2880cb87a0886f315b8146f8"


def revision_of(model: str, role: str = "encoder") -> str:
    """The default model's is fixed. Another's is the one on this machine, or else the newest."""
    if model == DEFAULT_ENCODER:
        return DEFAULT_REVISION
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    with fetching(model, role):
        cached = try_to_load_from_cache(model, "config.json")
        config = cached if isinstance(cached, str) else hf_hub_download(model, "config.json")
    return Path(config).parent.name


@contextmanager
def fetching(model: str, role: str = "encoder") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The hub, the tokenizer and the weights each have their own kinds.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        way_out = ", or use the encoder `hashed`, which needs no download" * (role == "encoder")
        raise InputError(
            f"cannot fetch or load the {role} {model!r}: {cause}\n"
            f"Check the name and the network{way_out}."
        ) from error

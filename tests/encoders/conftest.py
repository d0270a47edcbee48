import string

import pytest

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SHAPE = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 2}
SHAPE |= {"intermediate_size": 32, "max_position_embeddings": 42}


def saved(folder, tokenizer, model_class, config_class, **more):
    import torch

    with torch.random.fork_rng():
        torch.manual_seed(0)
        model_class(config_class(vocab_size=len(tokenizer), **SHAPE, **more)).save_pretrained(
            folder
        )
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    """A random BERT with a piece per character and room for 38 of them."""
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_letters + string.digits
    pieces = [*SPECIAL, *letters, *string.punctuation, *(f"##{c}" for c in letters)]
    tokenizer = BertTokenizer({piece: i for i, piece in enumerate(pieces)}, do_lower_case=False)
    return saved(tmp_path_factory.mktemp("bert"), tokenizer, BertModel, BertConfig)


@pytest.fixture(scope="session")
def roberta(tmp_path_factory):
    """A random RoBERTa with a piece per byte, whose tokenizer adds no space before a word."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

    merges = [("Ġ", c) for c in string.ascii_letters]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    pieces += map("".join, merges)
    tokenizer = RobertaTokenizer({piece: i for i, piece in enumerate(pieces)}, merges)
    return saved(tmp_path_factory.mktemp("roberta"), tokenizer, RobertaModel, RobertaConfig)


@pytest.fixture(params=["bert", "roberta"])
def transformer(request):
    return request.getfixturevalue(request.param)

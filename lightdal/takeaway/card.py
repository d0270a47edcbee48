"""The model card of a packaged tagger. It says only what the tagger has on record."""

import json
import re
from importlib.metadata import version

from lightdal.encoders.hub import DEFAULT_ENCODER
from lightdal.screen import harmless
from lightdal.taggers.text import SHIPPED, TextTagger
from lightdal.taggers.training import Training

TEMPLATE = """\
---
{metadata}
---

# A tagger of {things}

Trained and packaged with lightdal {version}. It needs only `transformers`.

```python
from transformers import pipeline

tag = pipeline("token-classification", "PATH/TO/THIS/FOLDER"{options})
print(tag("Your text goes here."))
```

For text that is split into words already, tokenize with `is_split_into_words=True` and take the
largest logit of each word's first piece. {pieces}

## Labels

{labels}

## Data and score

{data}

{score}

## Limits

- It reads {window} pieces at a time, and a pipeline drops the rest unless it is given `stride`.
  It learned on single sentences, and does best on those.
- Run it in float32, and do not quantise or train it. Its first {depth} layers are the fine-tuned
  encoder. The other {added} are not learned but computed: they pool pieces into words{decoding}.
- The scores that it gives are not calibrated.

## Credit and licence

{credit}
"""


def card(tagger: TextTagger, depth: int, layers: int, window: int) -> str:
    training, plain = tagger.training, tagger.head.tagset.scheme == "plain"
    assert training
    base = re.sub(r"@\d+$", "", training.base_encoder)
    metadata = {"library_name": "transformers", "pipeline_tag": "token-classification"}
    metadata |= {} if base.startswith("./") else {"base_model": base}
    metadata |= {"license": "cc-by-sa-4.0"} if training.from_shipped else {}
    counts = ((_quoted(label), training.entities.get(label, 0)) for label in tagger.labels)
    return TEMPLATE.format(
        metadata="\n".join(f"{key}: {json.dumps(value)}" for key, value in metadata.items()),
        things="words" if plain else "entities",
        version=version("lightdal"),
        options=", ignore_labels=[]"
        if plain
        else f', aggregation_strategy="simple", stride={window // 8}',
        pieces="Its other pieces get the same tag."
        if plain
        else "Tags are BIO, and a word's other pieces go on with its entity.",
        labels="\n".join(f"- {label}: {count:,} in the training data" for label, count in counts),
        data=f"It learned from {training.sentences:,} labelled sentences, with {training.words:,} "
        f"tagged words, and from {training.unlabelled_words:,} unlabelled words.",
        score=_score(training, "Accuracy" if plain else "Entity F1"),
        window=window,
        depth=depth,
        added=layers - depth,
        decoding="" if plain else " and decode a CRF",
        credit=_credit(base, training),
    )


def _score(training: Training, metric: str) -> str:
    if training.score is None:
        return "No score was measured, since too few labels could be held out."
    return (
        f"**{metric} {100 * training.score:.1f}**, measured on {training.scored_on}.\n"
        "That was in lightdal. This model imitates the tagger closely but not exactly, and has not "
        "been scored itself."
    )


def _credit(base: str, training: Training) -> str:
    name = _quoted(base.removeprefix("./"))
    terms = (
        "which is by Google (Devlin et al. 2019) and under the Apache License 2.0"
        if base == DEFAULT_ENCODER
        else "whose licence applies: see that model's own card"
    )
    credit = (
        f"The encoder was fine-tuned from {name}, {terms}. The training text has its own terms."
    )
    if not training.from_shipped:
        return credit
    corpora = (SHIPPED / "CREDITS.txt").read_text(encoding="utf-8").split("\n\n")[1].splitlines()
    return (
        f"{credit}\n\nTraining started from lightdal's shipped tagger, which is under "
        "[CC BY-SA 4.0](https://creativecommons.org/licenses/by-sa/4.0/). So share this model "
        "alike, with credit to the corpora that the shipped tagger learned from:\n\n"
    ) + "\n".join(f"- {line}" for line in corpora)


def _quoted(text: str) -> str:
    """As a code span, in which Markdown obeys nothing."""
    text = harmless(" ".join(text.encode(errors="backslashreplace").decode().split()))
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"

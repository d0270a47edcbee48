"""What a packaged model finds, with transformers alone. `packaged.py` runs this.

python benchmarks/packaged_tags.py MODEL PIPELINE_SENTENCES < sentences.json
"""

import json
import sys
from importlib.util import find_spec

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline


def main(folder: str, piped: int) -> None:
    if find_spec("lightdal"):
        sys.exit("This Python has lightdal. Name one that has only torch and transformers.")
    sentences: list[list[str]] = json.load(sys.stdin)
    model = AutoModelForTokenClassification.from_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tags = [["O"] * len(words) for words in sentences]
    order = sorted(range(len(sentences)), key=lambda n: len(" ".join(sentences[n])))
    for batch in (order[i : i + 8] for i in range(0, len(order), 8)):
        inputs = tokenizer(
            [sentences[n] for n in batch],
            is_split_into_words=True,
            padding=True,
            truncation=True,
            return_tensors="pt",
        )
        with torch.inference_mode():
            best = model(**inputs).logits.argmax(-1).tolist()
        for row, n in enumerate(batch):
            for word, code in reversed(list(zip(inputs.word_ids(row), best[row], strict=True))):
                if word is not None:
                    tags[n][word] = model.config.id2label[code]

    tag = pipeline("token-classification", model=model, tokenizer=tokenizer)
    found = (tag(" ".join(words), aggregation_strategy="simple") for words in sentences[:piped])
    spans = [[(x["start"], x["end"], x["entity_group"]) for x in each] for each in found]
    json.dump({"tags": tags, "spans": spans}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

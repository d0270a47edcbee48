"""Time one `leaqi` pass over CoNLL English under a Trainer, and check that it is linear.

    python benchmarks/leaqi_speed.py

Needs the files of configs/paper/leaqi_ner.yaml. Encoding and reading are not timed; scoring the
curve's points is.
"""

import time
from itertools import pairwise
from typing import Any

from leaqi_figures import paper_data
from lightning import Callback, Trainer

from lightdal.modules.leaqi import LeaqiModule
from lightdal.modules.stream_data import StreamDataModule


class Clock(Callback):
    def __init__(self) -> None:
        self.times: list[float] = []

    def on_train_batch_start(self, *args: Any) -> None:
        self.times.append(time.perf_counter())


def main() -> None:
    data, model, clock = StreamDataModule(**paper_data("ner")), LeaqiModule(), Clock()
    Trainer(
        accelerator="cpu",
        max_epochs=1,
        callbacks=[clock],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(model, datamodule=data)
    marks = [clock.times[(len(clock.times) - 1) * quarter // 4] for quarter in range(5)]
    quarters = [after - before for before, after in pairwise(marks)]
    print(f"{model.stream.seen:,} words in {sum(quarters):.1f} s")
    print("By quarter of the stream:", ", ".join(f"{seconds:.1f} s" for seconds in quarters))
    print(f"Last quarter over second: {quarters[3] / quarters[1]:.2f}")


if __name__ == "__main__":
    main()

"""Train a ranker without one of the shipped ranker's corpora, and compare it on that one.

    python benchmarks/ranker_left_out.py [--left-out uner/hr_set ...] [--generations N] --out DIR

Training is `lightdal fit --config shipped_ranker.yaml` with fewer sources. It goes on from its
checkpoint, and finished runs are kept.
"""

import json
import subprocess
import sys
from pathlib import Path

from ranker_table import cells, options, print_areas

from lightdal.ranker import Ranker, load_ranker, shipped_ranker


def trained(sources: list[str], generations: int | None, folder: Path) -> Ranker:
    if not (folder / "policy").exists():
        command = [sys.executable, "-m", "lightdal", "fit", "--config", "shipped_ranker.yaml"]
        command += ["--data.sources", json.dumps(sources), f"--trainer.default_root_dir={folder}"]
        if generations:
            command.append(f"--trainer.max_epochs={generations}")
        if (checkpoint := folder / "checkpoints" / "last.ckpt").exists():
            command.append(f"--ckpt_path={checkpoint}")
        subprocess.run(command, check=True)
    return load_ranker(folder / "policy")


def main() -> None:
    corpora = shipped_ranker().sources
    parser = options(__doc__, seeds=5)
    parser.add_argument("--left-out", nargs="+", default=corpora, choices=corpora)
    parser.add_argument("--generations", type=int)
    args = parser.parse_args()
    table = []
    for target in args.left_out:
        others = [name for name in corpora if name != target]
        folder = args.out / f"without-{target}-{args.generations or 'all'}".replace("/", "-")
        ranker = trained(others, args.generations, folder)
        # Only corpora of one collection share the names of their labels.
        kin = (name for name in others if name.split("/")[0] == target.split("/")[0])
        table += list(cells([target], next(kin, None), ranker, args))
    print_areas(table, args.strategies)


if __name__ == "__main__":
    main()

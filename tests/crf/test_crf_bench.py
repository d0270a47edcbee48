import json
import os

import pytest

from lightdal import crf
from lightdal.cli import main
from lightdal.crf import _native, timing


@pytest.fixture(autouse=True)
def short_run(monkeypatch):
    monkeypatch.setattr(timing, "POOL_SENTENCES", 40)
    monkeypatch.setattr(timing, "TAG_COUNTS", (3,))
    monkeypatch.setattr(timing, "cores", lambda: 2)
    monkeypatch.delenv("LIGHTDAL_ISA", raising=False)


def test_bench_times_each_isa_under_its_own_name(monkeypatch, capsys):
    seconds = {"baseline": 4, "avx2": 2, "avx512": 1}
    monkeypatch.setattr(timing, "seconds_per_call", lambda *_: seconds[crf.isa()])
    assert main(["bench", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert {(row["isa"], row["threads"]) for row in report["timings"]} == {
        (isa, threads) for isa in _native.supported_isas() for threads in (1, 2)
    }
    for row in report["timings"]:
        assert row["tokens_per_second"]["viterbi"] == report["tokens"] / seconds[row["isa"]]
    assert not os.environ.get("LIGHTDAL_ISA")


def test_bench_prints_a_table_of_the_forced_isa(monkeypatch, capsys):
    monkeypatch.setenv("LIGHTDAL_ISA", "baseline")
    assert main(["bench"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[5:]]
    assert [row[:3] for row in rows] == [["baseline", "3", "1"], ["baseline", "3", "2"]]

from lightdal.report import Point, Results, Run, print_table, write_report

NAMES = ["random", "pal"]


def results(*lengths):
    """Each strategy buys four sentences of one length, and gains 0.1 with each."""
    curves = [[Point(n, n * size, n * size, n / 10) for n in range(1, 5)] for size in lengths]
    runs = [Run(name, [], "nl", 0, {}, x) for name, x in zip(NAMES, curves, strict=True)]
    return Results("entity_f1", {}, runs, budget=4)


def test_long_sentences_lose_their_lead_at_equal_tokens(capsys, tmp_path):
    print_table(results(10, 20))
    _, equal = capsys.readouterr().out.split("at equal tokens: the first 40")
    (row,) = (line.split() for line in equal.splitlines() if line.startswith("pal"))
    assert row[1:3] == ["20.0", "-20.0"]
    assert "at equal tokens: the first 40" in write_report(results(10, 20), tmp_path).read_text()


def test_there_is_no_such_table_if_one_batch_exceeds_anothers_whole_run(capsys):
    print_table(results(10, 50))
    assert "equal tokens" not in capsys.readouterr().out

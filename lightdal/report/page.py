"""report.html: one file that needs no network and runs no script."""

import base64
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lightdal.active.results import Results
from lightdal.corpus.sentence import runs
from lightdal.report import tables
from lightdal.report.comparison import Arm, Comparison, compare, describe, printable
from lightdal.storage import PathLike, replacing

EXAMPLE_TOKENS = 80


def write_report(results: Results, folder: PathLike) -> Path:
    """Write `report.html`, and its plots under `plots/`. Returns the page's path."""
    # These take most of a second to import, which a script that only wants numbers is spared.
    from lightdal.report.plots import plots
    from lightdal.report.training import training_plots

    comparisons = compare(results)
    sections: list[dict[str, Any]] = [
        {"comparison": comparison, "slug": slug, "plots": list(plots(comparison))}
        for comparison, slug in zip(comparisons, _slugs(comparisons), strict=True)
    ]
    training = list(training_plots(results.training))
    images = {plot.name: plot.png for plot in training}
    for section in sections:
        images |= {f"{section['slug']}-{plot.name}": plot.png for plot in section["plots"]}
    _replace_plots(Path(folder, "plots"), images)

    notes = [printable(note) for note in results.notes]
    setup = [printable(f"{name.replace('_', ' ')} {x}") for name, x in results.setup.items()]
    write_page(
        path := Path(folder, "report.html"),
        "report.html",
        sections=sections,
        training=training,
        notes=notes,
        setup=setup,
        tables=tables,
        describe=describe,
        examples=_examples,
    )
    return path


def write_page(path: Path, template: str, **values: object) -> None:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda png: base64.b64encode(png).decode()
    page = environment.get_template(template).render(values)
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _replace_plots(folder: Path, images: dict[str, bytes]) -> None:
    """An earlier report's plots go, since they would pass for this one's. Other files stay."""
    from lightdal.report.drawing import is_ours

    for path in folder.glob("*.png"):
        if path.stem not in images and path.is_file() and is_ours(path):
            path.unlink()
    for name, png in images.items():
        with replacing(folder / f"{name}.png") as temporary:
            temporary.write_bytes(png)


def _slugs(comparisons: list[Comparison]) -> list[str]:
    """Distinct names that are safe as files and as anchors."""
    slugs: list[str] = []
    for number, comparison in enumerate(comparisons, 1):
        slug = "-".join(re.findall("[a-z0-9]+", comparison.target.lower())[-4:])[-60:] or "target"
        slug += "-tokens" * comparison.token_level
        slugs.append(f"{slug}_{number}" if slug in slugs else slug)
    return slugs


def _examples(arm: Arm) -> list[dict[str, Any]]:
    """From the first seed that kept any."""
    examples = next((run.examples for run in arm.runs if run.examples), [])
    return [
        {"query": row.get("query", ""), "length": len(row["tokens"]), "pieces": list(_pieces(row))}
        for row in examples
    ]


def _pieces(example: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A sentence as stretches of text, each with its label or none."""
    tokens = [printable(token) for token in example["tokens"][:EXAMPLE_TOKENS]]
    done = 0
    for start, stop, label in runs((example.get("tags") or [])[:EXAMPLE_TOKENS]):
        yield " ".join(tokens[done:start]), ""
        yield " ".join(tokens[start:stop]), printable(label)
        done = stop
    yield " ".join(tokens[done:]) + " …" * (len(example["tokens"]) > EXAMPLE_TOKENS), ""

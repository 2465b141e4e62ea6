"""`viraal export`: a model as a folder that answers without torch."""

import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.exams import sit
from viraal_pipeline.commands.reading import EXISTING, read, read_options
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.labelling.exchange.folders import files_in
from viraal_pipeline.labelling.store.scheme import workspace_around
from viraal_pipeline.project.workspace import open_catalog


@click.command()
@click.argument("model", type=EXISTING)
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--texts", type=EXISTING, help="Your messages, to check on and to teach a student.")
@click.option("--float32", is_flag=True, help="Never use 8-bit weights.")
@click.option("--student", is_flag=True, help="Export a smaller model, taught on --texts.")
@click.option("--layers", type=click.IntRange(1), help="The student's.  [default: a third]")
@click.option("--labelled", type=EXISTING, help="Rows that the model never learnt, to judge it on.")
@read_options
def export(
    model: Path,
    out: Path,
    texts: Path | None,
    float32: bool,
    student: bool,
    layers: int | None,
    labelled: Path | None,
    options: ReadOptions,
) -> None:
    """Write MODEL to a new folder, OUT, that answers with ONNX Runtime and no torch."""
    if out.is_symlink() or (out.exists() and (not out.is_dir() or any(out.iterdir()))):
        raise InputError(f"{out}: exists, and is not an empty folder; remove it, or name another")
    if out.resolve().is_relative_to(model.resolve()):
        raise InputError(f"{out}: lies inside {model}, where it would hide later versions")
    if student and not texts:
        raise click.UsageError("--student learns from your pool: add --texts data/01_raw/pool")
    if (layers or labelled) and not student:
        raise click.UsageError("--layers and --labelled go with --student")
    given = _texts_in(texts, options) if texts else set()
    if texts and not given:
        raise InputError(f"{texts}: holds no text")
    sitting = sit([model], labelled, options)[0] if labelled else None

    from viraal_pipeline.export import choices
    from viraal_pipeline.export.writing import Export

    job, rows = Export(model), choices.shuffled(given)
    with job.draft(out.absolute()) as (draft, about):
        if student:
            about |= choices.student(job, draft, rows, not float32, layers, sitting)
        else:
            about |= choices.whole_model(job, draft, rows, not float32)
    click.echo("\n".join(_summary(out, about, "of your" if texts else "built-in")))


def _texts_in(path: Path, options: ReadOptions) -> set[str]:
    """Within a workspace, without its forgotten texts, and its pool is read as a round reads it."""
    files, forgotten = files_in(path) if path.is_dir() else [path], set()
    texts: Iterable[str] = (r.text for file in files for r in read(file, options.without_labels()))
    if (workspace := workspace_around(path)) and (workspace / "data").is_dir():
        catalog, _ = open_catalog(workspace, None)
        if (store := catalog["label_store"].desk.store).path.exists():
            forgotten = store.forgotten()
        if path.resolve() == catalog["pool_files"].path.resolve() and options == ReadOptions():
            texts = catalog.load("pool_files")
    return {text for text in texts if text_key(text) not in forgotten}


def _summary(out: Path, about: dict[str, Any], whose: str) -> list[str]:
    size = sum(path.stat().st_size for path in out.rglob("*")) / 1e6
    student = about.get("student", {})
    what = f"a student of {student['layers']} layers" if student else "the model"
    lines = [
        f"Exported {what} to {out}, in {about['precision']} ({size:.0f} MB).",
        f"On {about['n_texts']:,} {whose} texts, {about['same']:.1%} of the answers are the "
        f"model's; by its own odds, the rest cost {about['cost']:.2f} points.",
    ]
    if tried := about.get("int8"):
        lines += [f"int8 cost {tried['cost']:.2f}, and moved chances by {tried['drift']:.3f}."]
    for name, loss in student.get("losses", {}).items():
        lines += [f"On the labelled rows, {name} changes by {-loss:+.2f} points."]
    requirements, folder = (shlex.quote(str(each)) for each in (out / "requirements.txt", out))
    return [*lines, f"To use it: pip install -r {requirements} && python {folder}"]

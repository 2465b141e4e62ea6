"""`viraal compare`: what a new model mends and breaks."""

import json
import traceback
from pathlib import Path
from typing import Any

import click

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.commands.answer_options import out_of_scope_option, threshold_option
from viraal_pipeline.commands.exams import Sitting, show, sit
from viraal_pipeline.commands.reading import EXISTING, read_options
from viraal_pipeline.corpus.formats import ReadOptions
from viraal_pipeline.evaluation import changes
from viraal_pipeline.evaluation.metrics import METRICS, score

_WORSE, _NOT_COMPARED = 1, 2  # exit statuses, as those of `diff`
_ROWS_SHOWN = 20


class _Verdict(click.Command):
    """Click and Python end every failure with 1, which a CI would take for a worse model."""

    def invoke(self, ctx: click.Context) -> None:
        try:
            return super().invoke(ctx)
        except click.ClickException as refusal:
            refusal.show()
        except OSError as error:
            InputError(str(error)).show()
        except KeyboardInterrupt:
            click.echo("Aborted!", err=True)
        except Exception:
            traceback.print_exc()
        raise SystemExit(_NOT_COMPARED)


@click.command(cls=_Verdict)
@click.argument("old", type=EXISTING)
@click.argument("new", type=EXISTING)
@click.argument("file", type=EXISTING)
@out_of_scope_option
@threshold_option
@read_options
def compare(
    old: Path,
    new: Path,
    file: Path,
    out_of_scope: tuple[str, ...],
    threshold: float | None,
    options: ReadOptions,
) -> None:
    """What NEW mends and breaks on a labelled corpus: one JSON object, and tables on stderr.

    The exit status is 1 if NEW is worse than OLD beyond chance, and 2 if they were not compared.
    """
    report = _report(file, *sit([old, new], file, options, out_of_scope, threshold))
    click.echo(json.dumps(report))
    _show_tables(report)
    click.echo(f"\nThe new model, on {report['n_rows']} rows: {report['verdict']}", err=True)
    if report["verdict"] == changes.WORSE:
        raise SystemExit(_WORSE)


def _report(file: Path, old: Sitting, new: Sitting) -> dict[str, Any]:
    learnt = old.learnt_rows() | new.learnt_rows()
    fresh = [row for row in range(len(old.exam.gold)) if row not in learnt]
    if not fresh:
        raise InputError(f"{file}: one model or the other learnt from every row, so none is fair")
    if learnt:
        click.echo(f"{file}: rows that a model learnt from, left out: {len(learnt)}", err=True)
    for name, sitting in ("old", old), ("new", new):
        if not sitting.learnt:
            note = f"the {name} model cannot tell which texts it learnt from; any here favour it"
            click.echo(f"{file}: {note}", err=True)
    before, after = old.exam.only(fresh), new.exam.only(fresh)
    if not (found := changes.compare_answers(before.gold, before.predicted, after.predicted)):
        raise InputError(f"{file}: has no label of a kind that these models give")
    return {
        "verdict": found["verdict"],
        "n_rows": len(fresh),
        "n_learnt": len(learnt),
        "old": score(before.gold, before.predicted),
        "new": score(after.gold, after.predicted),
    } | found


def _show_tables(report: dict[str, Any]) -> None:
    for direction in "mended", "broken":
        rows = report[direction]
        more = f": the first {_ROWS_SHOWN} of {len(rows)}" if len(rows) > _ROWS_SHOWN else ""
        cells = (
            (row["text"], *(_said(row[side]) for side in ("true", "old", "new")))
            for row in rows[:_ROWS_SHOWN]
        )
        show(direction.title() + more, ["Text", "True", "Old", "New"], cells)
    for title, key in ("Each label that changed, the worst first", "labels"), ("In all", "tasks"):
        counts = (
            (
                " ".join(filter(None, (each["kind"], each.get("label")))),
                *(each["mended"], each["broken"], f"{each['p_value']:.2g}", each["verdict"]),
            )
            for each in report[key]
        )
        show(title, ["", "Mended", "Broken", "p", "Verdict"], counts)
    scores = ((title, report["old"][key], report["new"][key]) for key, title in METRICS.items())
    show("Scores", ["", "Old", "New"], (row for row in scores if row[1:] != (None, None)))


def _said(labels: str | list[dict[str, Any]] | None) -> str | None:
    if isinstance(labels, list):
        return ", ".join(f"{slot['label']}={slot['value']}" for slot in labels) or None
    return labels

"""Which graph an export gets: the quickest that its checks allow."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.basics.progress import progress_bar
from viraal_pipeline.corpus import demo
from viraal_pipeline.corpus.utterance import Utterance, same_text
from viraal_pipeline.evaluation.exam import Sitting
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.export.agreement import Original
from viraal_pipeline.export.student import Lessons, teach_student
from viraal_pipeline.export.writing import Export
from viraal_pipeline.learning.feature_cache import encoded
from viraal_pipeline.runtime.intents import names_of

N_CHECKED = 1000
FEWEST_JUDGED = 200
FEWEST_LESSONS, MOST_LESSONS = 1000, 50_000
_MOST_COST = {"int8": 0.2, "float32": 0.05, "student": 0.5}  # points
_MOST_DRIFT = {"int8": 0.02, "float32": 0.005}
_HARD = [
    "👍🏽 5€ to Zoe\u0308",
    "明天上海天气",
    "Okafor's 20eur.",
    "\u200b",
    "and so on, " * 200,
]

Rows = Sequence[Utterance]


def whole_model(export: Export, draft: Path, texts: Rows, int8: bool) -> dict[str, Any]:
    """A model holds no text, so without the team's it is checked on the demo's."""
    rows = [*(texts or shuffled(row.text for row in demo.generate("train")))[:N_CHECKED]]
    original = Original(export.model, rows + shuffled(_HARD))
    about: dict[str, Any] = {}
    for precision in ["int8"] * int8 + ["float32"]:
        found = original.against(export.candidate(draft, export.reading, precision == "int8"))
        if found.cost < _MOST_COST[precision] and found.drift < _MOST_DRIFT[precision]:
            return {"precision": precision, **asdict(found), **about}
        about = {"int8": asdict(found)}
    raise InputError(
        f"{export.source}: its export disagrees with it, so nothing was written: "
        f"{1 - found.same:.1%} of the answers differ, and chances by {found.drift:.3f}"
    )


def student(
    export: Export, draft: Path, texts: Rows, int8: bool, n_layers: int | None, sat: Sitting | None
) -> dict[str, Any]:
    """Judged on the exam that the model `sat`, or else by the model, on texts held back."""
    gold = sat.exam.gold if sat else []
    model, unseen = export.model, {same_text(row.text) for row in gold}
    texts = [row for row in texts if same_text(row.text) not in unseen]
    n_checked = min(N_CHECKED, len(texts) // 10)
    checked, taught = texts[:n_checked], texts[n_checked:][:MOST_LESSONS]
    depth = export.reading.model.config.num_hidden_layers
    if (n_layers := n_layers or max(1, depth // 3)) >= depth:
        raise InputError(f"--layers: the model's encoder has {depth}, and a student needs fewer")
    if len(texts) < FEWEST_LESSONS:
        raise InputError(f"A student needs {FEWEST_LESSONS:,} distinct texts, not {len(texts)}")
    fair = _fair_rows(sat) if sat else []
    tokenizer = Tokenizer.from_str(export.encoder.transformer.tokenizer_json())
    lessons = Lessons(taught, encoded(taught, model.reader.encode), model.network, tokenizer)
    with progress_bar("Teaching the student") as report:
        reading = teach_student(export.encoder.folder, n_layers, lessons, report)
    original = Original(model, checked)
    for precision in ["int8"] * int8 + ["float32"]:
        candidate = export.candidate(draft, reading, precision == "int8")
        found = original.against(candidate)
        losses = _losses(sat, fair, candidate.predict([row.text for row in gold])) if sat else {}
        if (loss := max(losses.values(), default=found.cost)) <= _MOST_COST["student"]:
            taught_as = {"layers": n_layers, "n_texts": len(taught), "losses": losses}
            return {"precision": precision, **asdict(found), "student": taught_as}
    judge = "on the labelled rows" if gold else "by the model's own odds, which favour the model"
    advice = "more --layers or more texts" + ("" if gold else ", or judge it with --labelled FILE")
    raise InputError(
        f"The student loses {loss:.1f} points {judge}, so nothing was written. Try {advice}."
    )


def _fair_rows(sitting: Sitting) -> list[int]:
    """A row that the model learnt, or whose intent it has no name for, would hide a loss."""
    exam, learnt = sitting.exam, sitting.learnt_rows()
    known = {name for row in exam.best for name in names_of(row.intent or "")}
    fair = [
        position
        for position, row in enumerate(exam.gold)
        if position not in learnt and (not known or known >= set(names_of(row.intent or "")))
    ]
    if len(fair) < FEWEST_JUDGED:
        raise InputError(
            f"--labelled needs {FEWEST_JUDGED} rows that the model never learnt, of intents that "
            f"it knows, and has {len(fair)}"
        )
    return fair


def _losses(sitting: Sitting, fair: list[int], answers: list[Any]) -> dict[str, float]:
    """In points, for each task that the model and the rows share."""
    exams = (each.only(fair) for each in (sitting.exam, *sitting.mark([answers])))
    old, new = (score(exam.gold, exam.best) for exam in exams)
    pairs = {name: (old[name], new[name]) for name in ("intent_accuracy", "slot_f1")}
    return {name: 100 * (a - (b or 0)) for name, (a, b) in pairs.items() if a is not None}


def shuffled(texts: Iterable[str]) -> list[Utterance]:
    """Each text that has a word, once, in an order that owes nothing to the files'."""
    distinct = sorted(set(texts))
    order = np.random.default_rng(0).permutation(len(distinct))[: MOST_LESSONS + N_CHECKED]
    return [row for i in order if (row := Utterance("", distinct[i])).words]

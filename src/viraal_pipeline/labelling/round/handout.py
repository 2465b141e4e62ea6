"""The next batch, and getting every open row in front of somebody."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import cycle

from numpy.random import Generator

from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.labelling.exchange import label_studio
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.exchange.sheets import Sheet, batch_sheets, sheet_name
from viraal_pipeline.labelling.exchange.written import next_number
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Batch, Question


@dataclass(frozen=True)
class Handout:
    batch: Batch | None  # the new one
    open_rows: Counter[str]  # by the file or address where they are
    sheets: list[Sheet]


def compose_batch(
    plan: Plan,
    queried: Sequence[Utterance],
    held_out: Sequence[Utterance],
    desk: Desk,
    rng: Generator,
) -> Batch:
    """Each annotator gets a like share of both kinds, in shuffled order."""
    questions = [Question(row, False) for row in queried] + [Question(r, True) for r in held_out]
    names = cycle(plan.settings.annotators or [None])
    assigned = [replace(question, annotator=next(names)) for question in questions]
    shuffled = tuple(assigned[i] for i in rng.permutation(len(assigned)))
    ledger = plan.ledger
    number = next_number(desk.to_label, ledger.batches[-1].number + 1 if ledger.batches else 1)
    offers_slots = bool(ledger.offered.slots)
    return Batch(
        number, plan.settings.format, ledger.last_answer, shuffled, offers_slots=offers_slots
    )


def hand_out(plan: Plan, batch: Batch | None, desk: Desk, server: LabelStudio) -> Handout:
    """The store comes first. A sheet or task that is missing, as after a kill, is made from it."""
    if batch:
        desk.store.add_batch(batch)
    ledger = Ledger(desk.store, plan.ledger.scheme)
    tasks, unseen = [], []
    open_rows: Counter[str] = Counter()
    for its_batch, question in ledger.open_questions():
        if its_batch.format == "label_studio":
            tasks.append((its_batch, question))
            continue
        source = plan.handed_in.open_in.get(question.key)
        # An open row in a handed-in file may be that of an earlier, abandoned batch.
        if source is None or question.key in ledger.once_given_up:
            unseen.append((its_batch, question))
            open_rows[os.path.relpath(desk.to_label / sheet_name(its_batch, question))] += 1
        else:
            open_rows[os.path.relpath(plan.handed_in.folder / source)] += 1
    if plan.project and tasks:
        missing = [task for task in tasks if task[1].key not in plan.in_project]
        open_rows[label_studio.push(server, plan.project, ledger, missing)] = len(tasks)
    return Handout(batch, open_rows, batch_sheets(unseen, ledger))

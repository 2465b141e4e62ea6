"""The next batch, and getting every open row in front of somebody."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from viraal_pipeline.labelling.exchange import label_studio
from viraal_pipeline.labelling.exchange.intake import Intake
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.exchange.sheets import Sheet, batch_sheets, sheet_name
from viraal_pipeline.labelling.exchange.written import next_number
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.plan import Plan
from viraal_pipeline.labelling.round.renewal import Renewal
from viraal_pipeline.labelling.round.sample import Sample
from viraal_pipeline.labelling.store.ledger import Ledger
from viraal_pipeline.labelling.store.records import Batch, Question

if TYPE_CHECKING:
    from viraal_pipeline.labelling.round.training import Training

_QUERY_STREAM = 22


@dataclass(frozen=True)
class Sheets:
    sheets: Sequence[Sheet]
    desk: Desk
    made_from: Ledger
    renewal: Renewal | None = None

    def write(self, folder: Path) -> None:
        with self.desk.writing(self.made_from):
            if self.renewal:
                self.renewal.write(self.sheets, folder)
            for sheet in self.sheets:
                sheet.write(folder)


@dataclass(frozen=True)
class Handout:
    batch: Batch | None  # the new one
    in_sheets: Counter[str]  # the open rows, by file
    in_label_studio: Counter[str]  # and by address
    to_label: Sheets
    n_outdated: int  # open rows that people see with a guess of a retired intent


def choose_texts(plan: Plan, sample: Sample | None, training: "Training | None") -> list[Question]:
    """Query, and add the held-out share, alike for each annotator."""
    if not (plan.asks and sample):
        return []
    settings = plan.settings
    rng = np.random.default_rng([settings.seed, _QUERY_STREAM, len(plan.ledger.batches)])
    strategy, k = settings.strategy, sample.n_queried
    queried = training.pick(strategy, k, rng) if training and k else []
    names = cycle(settings.annotators or [None])
    questions = [Question(row, False, next(names)) for row in queried]
    questions += [Question(row, True, next(names)) for row in sample.held_out]
    return [questions[i] for i in rng.permutation(len(questions))]


def ask(plan: Plan, questions: Sequence[Question], desk: Desk) -> Batch | None:
    """Store them as a batch, less those that were asked or answered since the plan."""
    if not questions:
        return None
    with desk.writing(plan.ledger):
        now = Ledger(desk.store, plan.ledger.scheme)
        taken = now.never_to_ask()
        if not (left := tuple(each for each in questions if each.key not in taken)):
            return None
        number = next_number(desk.to_label, now.batches[-1].number + 1 if now.batches else 1)
        slots = bool(now.offered.slots)
        batch = Batch(number, plan.settings.format, plan.ledger.last_answer, left, False, slots)
        desk.store.add_batch(batch)
    return batch


def hand_out(
    plan: Plan, intake: Intake, questions: Sequence[Question], desk: Desk, server: LabelStudio
) -> Handout:
    """The store comes first. A sheet or task that is missing, as after a kill, is made from it."""
    batch = ask(plan, questions, desk)
    ledger = Ledger(desk.store, plan.ledger.scheme)
    tasks, unseen, in_sheets, in_label_studio = [], [], Counter[str](), Counter[str]()
    for its_batch, question in ledger.open_questions():
        source = intake.handed_in.open_in.get(question.key)
        if its_batch.format == "label_studio":
            tasks.append((its_batch, question))
        # An open row in a handed-in file may be that of an earlier, abandoned batch.
        elif source is None or question.key in ledger.once_given_up:
            unseen.append((its_batch, question))
            in_sheets[os.path.relpath(desk.to_label / sheet_name(its_batch, question))] += 1
        else:
            in_sheets[os.path.relpath(intake.handed_in.folder / source)] += 1
    if intake.project and tasks:
        missing = [task for task in tasks if task[1].key not in intake.pulled.open_in]
        with desk.writing(ledger):
            in_label_studio[label_studio.push(server, intake.project, ledger, missing)] = len(tasks)
    renewal = Renewal(desk, ledger.scheme)
    sheets = Sheets(batch_sheets(unseen, ledger), desk, ledger, renewal)
    stays_outdated = cache(renewal.stays_outdated)
    retired = _guessed_retired(ledger) - {
        question.key
        for its_batch, question in unseen
        if not stays_outdated(desk.to_label / sheet_name(its_batch, question))
    }
    return Handout(batch, in_sheets, in_label_studio, sheets, len(retired))


def _guessed_retired(ledger: Ledger) -> set[str]:
    """The ledger gives such a question with no intent."""
    guessed = {q.key: q.utterance.intent for batch in ledger.batches for q in batch.questions}
    return {q.key for _, q in ledger.open_questions() if guessed[q.key] and not q.utterance.intent}

"""Out of scope on two real bots' traffic (HINT3), and several intents a text (NLU++ banking).

A bot's training file is imported as a team would do it, and `viraal evaluate` scores the round's
model. Give `bots` or `nlupp` to measure only that.
"""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import chdir, closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from click.testing import CliRunner

from benchmarks.common import ROOT, TABLE_SEED, mirror, mirrored, publish, scratch_workspace
from viraal_pipeline import Learner, read_corpus
from viraal_pipeline.commands.evaluate import evaluate
from viraal_pipeline.evaluation.metrics import score
from viraal_pipeline.labelling.exchange.folders import Pool, read_labels
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio
from viraal_pipeline.labelling.round.answers import begin_round
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import encode_round
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.labelling.round.trained import train
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.project.config import ProjectParameters

BOTS, N_SEEDS = ("sofmattress", "curekart"), 3
FEATURES = ROOT / ".benchmarks/features"
UNTUNED_FOLDS = range(14, 20)  # no default was chosen on these


def round_on(labels: Path, seed: int) -> Path:
    """What `label_round` does up to its saved model, without the cost of starting Kedro."""
    given = ProjectParameters.parse({"labelling": {"seed": seed}})
    settings, folder = given.labelling, Path("data/01_raw/labels")
    shutil.copy(labels, folder)
    folders = (Path("data", name) for name in ("rounds", "model", "to_label", "to_review"))
    with closing(Desk(LabelStore(Path("data/labels.sqlite")), *folders)) as desk:
        desk.open()
        begin_round(desk, read_labels(folder, settings.labels), LabelStudio({}), Scheme(), settings)
        plan = plan_round(desk, Scheme(), settings, given.model)
        sample = sample_pool(plan, Pool(Path("data/01_raw/pool"), settings.pool))
        encoded = encode_round(plan, sample, desk, given.compute, FEATURES)
        return train(encoded, desk, spare_core=False).save_model(desk)


def bot(name: str, seed: int) -> dict:
    labels, traffic = (mirrored("hint3", f"{name}_{split}") for split in ("train", "test"))
    with scratch_workspace() as workspace, chdir(workspace):
        arguments = [round_on(labels, seed), traffic, "--out-of-scope", "NO_NODES_DETECTED"]
        result = CliRunner().invoke(evaluate, list(map(str, arguments)), catch_exceptions=False)
    scope = json.loads(result.stdout)["scope"]
    curve = {point["threshold"]: point for point in scope["curve"]}
    best = max((curve[tenths / 10] for tenths in range(1, 10)), key=lambda point: point["accuracy"])
    advised = curve[scope["advised_threshold"]]
    return {
        "bot": name,
        "seed": seed,
        "n_rows": scope["n_in_scope"] + scope["n_out_of_scope"],
        "in_scope_accuracy": scope["in_scope_accuracy"],
        "auroc": scope["auroc"],
        "best_threshold": best["threshold"],
        "best_accuracy": best["accuracy"],
        "accuracy_at_half": curve[0.5]["accuracy"],
        **{f"advised_{key}": value for key, value in advised.items()},
    }


def several_intents() -> Iterator[dict]:
    """Each seed has folds of its own. The pool holds no text but the labelled ones."""
    folds = [read_corpus(mirror() / f"nlupp/banking/fold{number}.json") for number in range(20)]
    rows = [replace(row, tokens=None) for fold in folds for row in fold]
    fold_of = np.repeat(range(20), [len(fold) for fold in folds])
    # The guide only helps with unlabelled texts.
    whole = Learner.of(rows, cache=FEATURES, guide="none", multi_intent=True)
    for number in range(N_SEEDS):
        few, tested = (2 * number, 2 * number + 1), UNTUNED_FOLDS[2 * number : 2 * number + 2]
        for learnt, judged in (few, UNTUNED_FOLDS), ([*{*range(20)} - {*tested}], tested):
            pool, test = (np.flatnonzero(np.isin(fold_of, each)) for each in (learnt, judged))
            learner = Learner(whole.recipe, whole.features.take(pool))
            learner.reader = whole.reader  # for the intents' names
            learner.teach(dict(enumerate(rows[index] for index in pool)))
            learner.train(seed=TABLE_SEED + number)
            gold, guesses = [rows[i] for i in test], learner.guess(whole.features.take(test))
            answers = [best.applied_to(row) for best, row in zip(guesses, gold, strict=True)]
            yield {"n_folds": len(learnt), "seed": TABLE_SEED + number, **score(gold, answers)}


def main(parts: list[str]) -> None:
    torch.set_num_threads(1)
    if "bots" in parts:
        publish("bots", [bot(name, TABLE_SEED + n) for name in BOTS for n in range(N_SEEDS)])
    if "nlupp" in parts:
        publish("nlupp", list(several_intents()))


if __name__ == "__main__":
    main(sys.argv[1:] or ["bots", "nlupp"])

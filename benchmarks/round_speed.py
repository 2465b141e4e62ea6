"""Whole rounds on SNIPS's pool, as a team waits for them, beside their training and query alone."""

import time
from dataclasses import replace
from pathlib import Path

from benchmarks.common import kedro_run, public_corpus, publish, random_labels, scratch_workspace
from viraal_pipeline.corpus.formats import ReadOptions, write_corpus
from viraal_pipeline.corpus.utterance import text_key
from viraal_pipeline.labelling.exchange.folders import Pool
from viraal_pipeline.labelling.round.desk import Desk
from viraal_pipeline.labelling.round.encoded import encode_round
from viraal_pipeline.labelling.round.plan import plan_round
from viraal_pipeline.labelling.round.sample import sample_pool
from viraal_pipeline.labelling.round.settings import Labelling
from viraal_pipeline.labelling.store.database import LabelStore
from viraal_pipeline.labelling.store.scheme import Scheme
from viraal_pipeline.learning.compute import Compute
from viraal_pipeline.learning.recipes import ModelSettings

N_LABELS = 500


def whole_round(workspace: Path) -> float:
    """Giving up the open batch makes it query."""
    return kedro_run(workspace, "--pipeline=label_round", "--params=labelling.give_up=true").seconds


def training_and_query(desk: Desk, data: Path) -> float:
    settings = Labelling(target_precision=0.5)  # a changed setting calls for a training
    plan = plan_round(desk, Scheme(), settings, ModelSettings(), claims_later=True)
    sample = sample_pool(plan, Pool(data / "01_raw/pool", ReadOptions()))
    learner = encode_round(plan, sample, desk, Compute(), data / "04_feature/cache").learner()
    started = time.monotonic()
    learner.train()
    learner.query(sample.n_queried)
    return time.monotonic() - started


def main() -> None:
    corpus, seconds = public_corpus("snips"), {}
    gold = {text_key(row.text): replace(row, tokens=None) for row in corpus.train}
    labels = [gold[text_key(row.text)] for row in random_labels(corpus, N_LABELS)]
    with scratch_workspace() as workspace:
        data = workspace / "data"
        folders = (data / "06_models" / name for name in ("rounds", "model", "label", "review"))
        desk = Desk(LabelStore(data / "03_primary/labels.sqlite"), *folders)
        (data / "01_raw/pool/snips.txt").write_text(
            "\n".join(row.text for row in corpus.train), "utf-8"
        )
        write_corpus(labels[:-1], data / "01_raw/labels/imported.jsonl")
        seconds["first, which encodes the pool"] = whole_round(workspace)
        write_corpus(labels, data / "01_raw/labels/imported.jsonl")
        seconds["later, cross-validated"] = whole_round(workspace)
        asked = desk.store.batches()[-1].questions
        write_corpus([gold[q.key] for q in asked if q.held_out], data / "01_raw/labels/new.jsonl")
        seconds["later, with held-out rows"] = whole_round(workspace)
        alone = seconds["training and query alone"] = training_and_query(desk, data)
    publish(
        "round_speed", [{"round": n, "seconds": s, "ratio": s / alone} for n, s in seconds.items()]
    )


if __name__ == "__main__":
    main()

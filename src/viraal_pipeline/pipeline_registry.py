"""The pipelines that `kedro run --pipeline` can name."""

from kedro.pipeline import Pipeline

from viraal_pipeline.pipelines.discover import pipeline as discover
from viraal_pipeline.pipelines.evaluation import pipeline as evaluation
from viraal_pipeline.pipelines.ingestion import pipeline as ingestion
from viraal_pipeline.pipelines.label_round import pipeline as label_round
from viraal_pipeline.pipelines.querying import pipeline as querying
from viraal_pipeline.pipelines.regimes import pipeline as regimes
from viraal_pipeline.pipelines.training import pipeline as training


def register_pipelines() -> dict[str, Pipeline]:
    stages = {
        "ingestion": ingestion.create_pipeline(),
        "regimes": regimes.create_pipeline(),
        "training": training.create_pipeline(),
        "querying": querying.create_pipeline(),
        "evaluation": evaluation.create_pipeline(),
    }
    active_learning = Pipeline(stages.values())
    low_data = (
        stages["ingestion"]
        + regimes.create_pipeline(querying=False)
        + stages["training"]
        + querying.create_pipeline(querying=False)
        + stages["evaluation"]
    )
    return {
        "__default__": active_learning,
        "active_learning": active_learning,
        "low_data": low_data,
        "label_round": label_round.create_pipeline(),
        "discover": discover.create_pipeline(),
        **stages,
    }

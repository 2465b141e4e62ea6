import logging

from viraal_pipeline.corpus.splits import CorpusSettings, CorpusSummary, Splits, prepare
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.corpus.values import Values
from viraal_pipeline.pipelines.stage import Group

logger = logging.getLogger(__name__)

Rows = list[Utterance]


def split_corpus(
    raw: Splits, corpus: Group
) -> tuple[Rows, Rows, Rows, Rows, CorpusSummary, str, Values]:
    """Part the pool's text from its gold labels, which only the simulated annotator reads."""
    splits, summary = prepare(raw, CorpusSettings.parse(corpus, "corpus"))
    logger.info(
        "%s: %d in the pool, %d for validation, %d for the test; %d repeated texts, %d also tested",
        summary["corpus"],
        *summary["sizes"].values(),
        summary["repeated_texts"],
        summary["overlap_with_test"],
    )
    for notice, count in summary["notices"].items():
        logger.warning("%s: %d", notice, count)
    pool = [utterance.without_labels() for utterance in splits.train]
    gold = [utterance for utterance in splits.train if utterance.is_labelled]
    return pool, gold, splits.valid, splits.test, summary, summary["hash"], splits.values

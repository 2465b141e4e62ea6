import pandas as pd
from matplotlib.colors import to_hex

from viraal_pipeline.evaluation.figures import learning_curves
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY, summarise
from viraal_pipeline.querying.registry import STRATEGIES


def test_each_strategy_and_the_all_labels_line_has_its_own_colour():
    arms = [(NO_STRATEGY, "all"), *((name, "20") for name in STRATEGIES)]
    results = pd.DataFrame(arms, columns=["strategy", "initial"]).assign(
        corpus="demo", recipe="fast", task="joint", loss="ce", seed=0, round=0, n_labelled=20
    )

    figure = learning_curves(summarise(results.assign(n_words=99, **dict.fromkeys(METRICS, 0.5))))

    colours = [to_hex(line.get_color()) for line in figure.legends[0].get_lines()]
    assert len(colours) == len(set(colours)) == len(arms)

import pandas as pd
import pytest
from matplotlib.colors import to_hex

from viraal_pipeline.evaluation.figures import learning_curves
from viraal_pipeline.evaluation.metrics import METRICS
from viraal_pipeline.evaluation.summary import NO_STRATEGY, summarise
from viraal_pipeline.querying.registry import STRATEGIES

SCORED = ["intent_accuracy", "slot_f1", "slot_token_f1", "frame_accuracy"]


def test_each_strategy_and_the_all_labels_line_has_its_own_colour():
    arms = [(NO_STRATEGY, "all"), *((name, "20") for name in STRATEGIES)]
    results = pd.DataFrame(arms, columns=["strategy", "initial"]).assign(
        corpus="demo", recipe="fast", task="joint", loss="ce", seed=0, round=0, n_labelled=20
    )

    figure = learning_curves(summarise(results.assign(n_words=99, **dict.fromkeys(METRICS, 0.5))))

    colours = [to_hex(line.get_color()) for line in figure.legends[0].get_lines()]
    assert len(colours) == len(set(colours)) == len(arms)


@pytest.mark.parametrize("tasks", [["joint"], ["joint", "slot"], ["joint", "intent", "slot"]])
@pytest.mark.parametrize("n_metrics", [1, 2, 4])
def test_it_is_no_wider_than_a_screen_of_its_height(tasks, n_metrics):
    scores = dict.fromkeys(METRICS) | dict.fromkeys(SCORED[:n_metrics], 0.5)
    results = pd.DataFrame({"task": tasks}).assign(
        corpus="demo", recipe="fast", loss="ce", strategy="random", initial="20", seed=0, round=0
    )

    figure = learning_curves(summarise(results.assign(n_labelled=20, n_words=99, **scores)))

    assert figure.get_figwidth() / figure.get_figheight() < 16 / 9
    assert sum(axes.axison for axes in figure.axes) == len(tasks) * min(n_metrics, 3)

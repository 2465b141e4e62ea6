import pytest
from kedro.framework.session import KedroSession
from kedro.framework.startup import bootstrap_project

from viraal_pipeline.experiments.annotator import Annotator
from viraal_pipeline.experiments.design import Experiment, trial_table
from viraal_pipeline.experiments.initial import initial_sets
from viraal_pipeline.project.config import ProjectParameters
from viraal_pipeline.querying.registry import DEFAULT


def experiment_of(workspace, env, **runtime):
    bootstrap_project(workspace.root)
    with KedroSession.create(workspace.root, env=env, runtime_params=runtime) as session:
        return ProjectParameters.parse(session.load_context().params).experiment


def every_task(n_labelled):
    return dict.fromkeys(["joint", "intent", "slot"], n_labelled)


@pytest.mark.parametrize(
    ("env", "n_pool", "n_starts", "n_regimes"),
    [("paper_atis", 4478, 6, 11), ("paper_snips", 13084, 7, 19)],
)
def test_the_papers_environments_hold_its_whole_grids(workspace, env, n_pool, n_starts, n_regimes):
    experiment = experiment_of(workspace, env)

    figure_2, figure_3 = (
        trial_table(experiment, every_task(n_pool), querying) for querying in (False, True)
    )

    assert len(figure_2) == 3 * 2 * n_regimes * 8
    assert len(figure_3) == 3 * (4 * n_starts + 1) * 8  # with the line for CE on all labels


@pytest.mark.parametrize("querying", [False, True])
def test_params_cut_either_grid_down(workspace, querying):
    experiment = experiment_of(workspace, "paper_snips", experiment={"initial": 0.04})

    sizes = trial_table(experiment, every_task(13084), querying)["n_initial"]

    assert set(sizes) == {523, 13084}


def test_the_demo_compares_the_default_strategy_over_enough_seeds_for_an_interval(workspace):
    experiment = experiment_of(workspace, "base")

    assert experiment.strategies == ("random", DEFAULT) and experiment.n_seeds >= 3


def test_a_stratified_set_holds_each_intent(demo):
    experiment = Experiment(initial=20, initial_strategy="stratified")
    annotator = Annotator(demo)

    sets = initial_sets(trial_table(experiment, every_task(len(demo)), True), demo, None, annotator)

    for _, ids in sets.groupby("seed")["id"]:
        rows = annotator.label(ids)
        assert len(rows) == 20 and {row.intent for row in rows} == {row.intent for row in demo}

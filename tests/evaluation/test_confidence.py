import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from tests.support import labelled
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.evaluation.confidence import (
    calibrate,
    calibration_error,
    coverage_curve,
    judge,
)
from viraal_pipeline.models.calibration import fit_calibration
from viraal_pipeline.models.inference import Guess


def overconfident(n_rows, seed=0):
    """Confidences, and outcomes whose true chance is known."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(4, 2.5, n_rows)
    return expit(log_odds), rng.random(n_rows) < expit(0.4 * log_odds - 0.8)


def test_on_many_rows_the_fit_is_scikit_learns():
    confidences, right = overconfident(20_000)
    theirs = LogisticRegression(C=1e9).fit(logit(confidences)[:, None], right)

    ours = fit_calibration(confidences, right)

    assert ours.slope == pytest.approx(theirs.coef_.item(), abs=0.005)
    assert ours.intercept == pytest.approx(theirs.intercept_.item(), abs=0.01)


def test_the_error_is_that_of_scikit_learns_curve():
    confidences, right = overconfident(1000)
    confidences = confidences**8  # too low in some bins, and too high in others
    accuracy, confidence = calibration_curve(right, confidences, n_bins=5, strategy="quantile")

    assert (accuracy > confidence).any() and (accuracy < confidence).any()
    assert calibration_error(confidences, right) == pytest.approx(abs(accuracy - confidence).mean())


def test_on_40_rows_it_halves_the_error_and_does_not_flatter_itself():
    confidences, right = overconfident(20_000)
    fits = [calibrate(*overconfident(40, seed)) for seed in range(1, 21)]

    true_error = np.mean([calibration_error(fit.calibration(confidences), right) for fit in fits])

    assert true_error < calibration_error(confidences, right) / 2
    assert true_error < np.mean([fit.error for fit in fits]) < 3 * true_error


@pytest.mark.parametrize("n_rows", [20, 80])
def test_confidences_that_are_already_right_are_all_but_left_alone(n_rows):
    rng = np.random.default_rng(0)
    moves = []
    for confidences in expit(rng.normal(2, 2, (100, n_rows))):
        calibration = fit_calibration(confidences, rng.random(n_rows) < confidences)
        moves.append(np.abs(calibration(confidences) - confidences).mean())

    assert np.median(moves) < 1e-5 and np.mean(moves) < 0.005


def test_no_row_is_judged_by_a_fit_that_saw_it():
    confidences, right = overconfident(10, seed=3)
    alone = [
        fit_calibration(np.delete(confidences, row), np.delete(right, row))(confidences[row])
        for row in range(10)
    ]

    found = calibrate(confidences, right)

    assert found.error == pytest.approx(calibration_error(np.array(alone), right))
    assert found.curve == coverage_curve(np.array(alone), right)
    assert calibrate(confidences[:9], right[:9]) is None


@pytest.mark.parametrize(
    ("confidences", "right"),
    [
        (np.linspace(0.9, 1, 20), np.ones(20, bool)),
        (np.linspace(0.9, 1, 20), np.zeros(20, bool)),
        (np.linspace(0, 1, 20), np.arange(20) < 10),
        (np.ones(20), np.arange(20) < 15),
        (np.zeros(20), np.arange(20) < 15),
    ],
    ids=["all right", "all wrong", "surest are wrong", "all sure", "all unsure"],
)
def test_the_map_rises_and_promises_no_certainty(confidences, right):
    calibration = calibrate(confidences, right).calibration

    assert (np.diff(calibration(np.linspace(0, 1, 101))) > 0).all()
    assert 0.02 < calibration(confidences).mean() < 0.98
    assert calibration(confidences).mean() == pytest.approx(right.mean(), abs=0.15)


def test_the_curve_counts_the_rows_that_reach_each_threshold():
    curve = coverage_curve(np.array([0.1, 0.5, 0.5, 0.85]), np.array([False, True, False, True]))

    points = {point.threshold: (point.coverage, point.accuracy.value) for point in curve}
    assert (points[0], points[0.5], points[0.8]) == ((1, 1 / 2), (0.75, 2 / 3), (0.25, 1))
    assert max(points) == 0.8


@pytest.mark.parametrize(
    ("guess", "expected"),
    [
        (Guess("go", ["O", "B-city"], 0.5), [True, False, False]),
        (Guess("go", None, 0.5), [True, False, True, True]),
        (Guess(None, ["O", "B-city"], 0.5), [True, True, False, True]),
    ],
    ids=["joint", "intent", "slot"],
)
def test_a_parse_is_judged_whole_on_rows_that_have_its_labels(guess, expected):
    gold = [
        labelled("to [Oslo](city)", "go"),
        labelled("to [Oslo](city)", "stay"),
        labelled("to Oslo", "go"),
        labelled("to [Oslo](city)"),
        Utterance("1", "to Oslo", "go"),
    ]

    assert judge(gold, [guess] * 5)[1].tolist() == expected

from math import nan

from viraal_pipeline.project.console import mean_and_spread


def test_a_single_run_and_a_missing_task_print_no_nan():
    pairs = (0.9, 0.0123), (0.5, nan), (nan, nan)

    assert [mean_and_spread(*pair, digits=2) for pair in pairs] == ["90.00 ± 1.23", "50.00", "-"]

from math import nan

import pandas as pd

from benchmarks.tables import in_points


def test_a_single_run_and_a_missing_task_print_no_nan():
    row = {"loss": "ce", "strategy": "random", "n_labelled": 9, "n_words": 90}
    row |= {"intent_accuracy_mean": 0.9, "intent_accuracy_std": 0.0123}
    row |= {"slot_f1_mean": 0.5, "slot_f1_std": nan}
    row |= {"frame_accuracy_mean": nan, "frame_accuracy_std": nan}

    table = in_points(pd.DataFrame([row]), "")

    assert list(table.iloc[0])[-3:] == ["90.00 ± 1.23", "50.00", "-"]

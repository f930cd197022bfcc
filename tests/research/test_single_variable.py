import numpy as np

from warnd.research.single_variable import Baseline, best_variable

LABELS = np.array([0, 0, 1, 1])


def test_a_variable_may_go_against_landslides_and_a_blank_counts_as_its_median():
    rows = np.array([[1, 9], [3, 8], [2, 2], [4, 1]])  # AUCs of 0.75, and of 1 when turned over
    variable = best_variable(rows, LABELS, ["slope", "roots"])
    assert variable.name == "roots"
    assert variable.score(np.array([[0, 3], [0, np.nan]])).tolist() == [-3, -5]


def test_a_class_is_scored_by_the_share_of_it_that_slid_and_not_by_its_code():
    variable = best_variable(np.array([[1], [3], [2], [2]]), LABELS, ["rock"], ["rock"])
    assert variable.score(np.array([[1], [2], [3], [7]])).tolist() == [0, 1, 0, 0.5]


def test_a_model_must_have_more_auc_or_less_error():
    assert Baseline("blocks", ["slope"], "AUC", 0.8, 0.7).is_unbeaten
    assert not Baseline("slides", ["H_m"], "RMSLE", 0.8, 0.7).is_unbeaten

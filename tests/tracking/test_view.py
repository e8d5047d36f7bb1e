from owbench.tracking.view import swept_settings, varying_settings


def test_only_settings_that_tell_runs_apart_become_columns():
    shared = {"classifier": "knn", "seed": "0", "dataset": "uea"}
    first, second = ({"data": name, "data_digest": name, "dataset.problem": name} for name in "ab")
    runs = [
        shared | first | {"reducer": "none", "distance": "dtw", "distance.window": "None"},
        shared | first | {"reducer": "pca", "dim": "2", "distance": "erp", "distance.window": "0.1"},
        shared | second | {"reducer": "pca", "dim": "2", "distance": "opw", "distance.sigma": "1"},
        shared | second | {"reducer": "pca", "dim": "2", "distance": "opw", "distance.sigma": "2"},
    ]
    assert varying_settings(runs) == ["reducer", "dim", "distance", "distance.sigma"]
    assert varying_settings(runs[:1]) == []
    assert swept_settings(runs) == ["distance.sigma", "reducer", "distance"]

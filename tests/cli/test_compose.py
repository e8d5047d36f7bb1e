import pytest

from owbench.cli.catalogue import presets
from owbench.distances import DTW

pytestmark = pytest.mark.usefixtures("untracked")


def test_options_come_from_the_constructors(bench):
    (config,) = bench.configs(
        "distance=ldtw reducer.distance=sinkhorn +reducer.distance.reg=0.5 seed=${dim} dim=3"
    )
    assert config["distance"] == {"name": "ldtw", **DTW(normalize="length").get_params()}
    assert config["reducer"]["distance"]["name"] == "sinkhorn"
    assert config["reducer"]["distance"]["reg"] == 0.5
    assert "lambda1" not in config["reducer"]["distance"]
    assert config["seed"] == 3


def test_hydras_sweep_grammar(bench):
    found = bench.configs("dim=range(2,7,2) -m distance=glob([dtw,?dtw],exclude=[a*,d?tw,w*])")
    assert [(job["dim"], job["distance"]["name"]) for job in found] == [
        (dim, name) for dim in (2, 4, 6) for name in ("dtw", "ldtw", "ndtw")
    ]


@pytest.mark.parametrize("name", presets())
def test_each_preset_composes_without_the_flag(bench, name):
    expected = {"opw": 10, "owda": 70, "covariance": 8, "compare": 6, "robustness": 40}.get(
        name.partition("_")[0], 1
    )
    assert len(bench.configs(f"experiment={name}")) == expected


def test_the_command_line_narrows_a_preset(bench):
    found = bench.configs("-m experiment=opw_digits distance=dtw,sinkhorn classifier=knn")
    assert [job["distance"].get("backend") for job in found] == [None, "numba"]


def test_the_users_file_for_the_default_reducer_counts_without_being_named(bench):
    bench.write("conf/reducer/owda.yaml", "name: owda\nn_supports: 3")
    assert bench.configs("")[0]["reducer"]["n_supports"] == 3
    assert "n_supports" not in bench.configs("reducer=pca")[0]["reducer"]


def test_the_users_conf_folder_comes_first(bench):
    bench.write("conf/config.yaml", "belongs_to: another program")
    bench.write("conf/distance/loose.yaml", "defaults: [opw, _self_]\nsigma: 4")
    preset = "# @package _global_\ndim: 3\nhydra: {sweeper: {params: {distance: 'loose,opw'}}}\n"
    bench.write("conf/experiment/opw_digits.yaml", preset)
    found = bench.configs("experiment=opw_digits")
    assert [(job["dim"], job["distance"]["sigma"]) for job in found] == [(3, 4), (3, 1)]

    bench.write("conf/experiment/opw_digits.yaml", preset + "distance: {sigmaa: 2}")
    assert "distance.sigmaa" in bench.run("experiment=opw_digits", status=2).err

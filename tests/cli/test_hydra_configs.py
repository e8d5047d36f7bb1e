"""What Hydra's users expect of configs, overrides and flags."""

import pytest
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from owbench.config.overrides import read_axis
from tests.cli.bench import QUICK, TINY

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("untracked")]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        (r"\\server\share\walks.csv", None),
        (r"C:\data\new\walks.csv", None),
        ("emg/{group}/*.txt", None),
        ("{label}/{sequence}.npy", None),
        ("{a,b}", None),
        ("données (2).csv", None),
        ("1e3", None),
        ("it's", None),
        ("007,1.10", ["007", "1.10"]),
        (r"\\one\a.csv,\\two\b.csv", [r"\\one\a.csv", r"\\two\b.csv"]),
        ("'a,b.csv'", ["a,b.csv"]),
        ("D:\\data\\", None),
    ],
)
@pytest.mark.parametrize("key", ["dataset.path", "name"])
def test_paths_and_names_are_taken_as_typed(key, text, values):
    axis = read_axis(OverridesParser.create(), f"{key}={text}")
    assert axis.values == (values or [text])
    assert [
        OverridesParser.create().parse_override(one.argument).value() for one in axis.split()
    ] == axis.values


def test_a_unc_path_reaches_the_config(bench):
    (config,) = bench.configs(
        r"dataset=file 'dataset.path=\\server\share\{label}\*.csv' 'output_dir=\\server\o'"
    )
    assert (config["dataset"]["path"], config["output_dir"]) == (
        r"\\server\share\{label}\*.csv",
        r"\\server\o",
    )


def test_a_yaml_option_with_a_target_is_the_same_run_as_its_name(bench):
    bench.write("conf/distance/narrow.yaml", "_target_: owbench.distances.DTW\nwindow: 0.3")
    bench.write("conf/reducer/two.yaml", "_target_: sklearn.decomposition.PCA\nn_components: 2")
    bench.write(
        "conf/classifier/forest.yaml",
        "_target_: sklearn.ensemble.RandomForestClassifier\nn_estimators: 3\nrandom_state: ${seed}",
    )
    bench.run(f"-m {TINY} distance=narrow reducer=two classifier=knn,forest")
    assert [result.method.label for result in bench.results()] == [
        "sklearn.decomposition.PCA 2 / dtw / knn distance.window=0.3",
        "sklearn.decomposition.PCA 2 / rank_pooling / sklearn.ensemble.RandomForestClassifier "
        "classifier.n_estimators=3",
    ]
    by_name = f"{TINY} distance=dtw distance.window=0.3 reducer=sklearn.decomposition.PCA dim=2"
    assert "reused" in bench.run(by_name).out


def test_a_classifiers_target_may_hold_its_distance(bench):
    bench.write(
        "conf/classifier/three.yaml",
        "_target_: owbench.classifiers.KNN\nn_neighbors: 3\n"
        "distance: {_target_: owbench.distances.DTW, window: 0.2}",
    )
    (config,) = bench.configs("classifier=three")
    assert (config["classifier"]["name"], config["classifier"]["n_neighbors"]) == ("knn", 3)
    assert (config["distance"]["name"], config["distance"]["window"]) == ("dtw", 0.2)


def test_the_users_own_groups_and_nested_options(bench):
    bench.write("conf/site/lab.yaml", "size: 3")
    bench.write("conf/site/home.yaml", "size: 4")
    bench.write("conf/budget/small.yaml", "# @package _global_\nseed: 7")
    bench.write("conf/distance/mine/loose.yaml", "# @package distance\nname: opw\nsigma: 4")
    found = bench.configs("-m +site=lab,home dim=${site.size} +budget=small distance=mine/loose")
    assert [(job["dim"], job["seed"], job["distance"]["sigma"]) for job in found] == [(3, 7, 4), (4, 7, 4)]
    assert "The group site changes nothing" in bench.run("--cfg job +site=lab").err
    assert "home" in bench.error("+site=lob")


def test_the_search_path_adds_presets_and_options(bench):
    bench.write("shared/distance/loose.yaml", "defaults: [opw, _self_]\nsigma: 4")
    bench.write("shared/experiment/team.yaml", "# @package _global_\ndim: 3")
    path = f"hydra.searchpath=[file://{bench.folder}/shared]"
    (config,) = bench.configs(f"{path} experiment=team distance=loose reducer.distance=loose")
    assert (config["dim"], config["distance"]["sigma"], config["reducer"]["distance"]["sigma"]) == (3, 4, 4)
    assert "is not available" in bench.run("--cfg job hydra.searchpath=[file:///no/such/folder]").err


def test_a_yaml_option_as_the_reducers_distance(bench):
    bench.write("conf/distance/loose.yaml", "defaults: [opw, _self_]\nsigma: 4")
    bench.write("conf/distance/plain.yaml", "_target_: owbench.distances.Sinkhorn\nreg: 0.5")
    loose, plain = bench.configs("-m reducer.distance=loose,plain reducer.distance.n_sweeps=7")
    assert {"name": "opw", "sigma": 4, "n_sweeps": 7}.items() <= loose["reducer"]["distance"].items()
    assert {"name": "sinkhorn", "reg": 0.5, "n_sweeps": 7}.items() <= plain["reducer"]["distance"].items()
    assert loose["distance"]["sigma"] == 1


def test_hydras_and_omegaconfs_resolvers(bench, monkeypatch):
    monkeypatch.setenv("SIZE", "3")
    monkeypatch.setenv("STUDY", "007")
    found = bench.configs(
        "-m distance=dtw,opw dim=${oc.env:SIZE} seed=${hydra:job.num} output_dir=${hydra:runtime.cwd}/o "
        "name=${oc.env:STUDY}-${hydra:runtime.choices.distance}-${oc.env:ABSENT,x}"
    )
    assert [(job["dim"], job["seed"], job["name"]) for job in found] == [
        (3, 0, "007-dtw-x"),
        (3, 1, "007-opw-x"),
    ]
    assert found[0]["output_dir"] == f"{bench.folder}/o"
    assert "ABSENT" in bench.error("name=${oc.env:ABSENT}")


def test_a_tilde_takes_a_setting_back(bench):
    bench.write(
        "conf/experiment/mine.yaml",
        "# @package _global_\ndim: 3\ndistance: {sigma: 4}\nhydra: {sweeper: {params: {seed: '1,2'}}}",
    )
    (config,) = bench.configs("experiment=mine ~dim ~distance.sigma ~seed ~reducer")
    assert (config["dim"], config["distance"]["sigma"], config["seed"]) == (None, 1, 0)
    assert config["reducer"] == {"name": "none"}
    assert "Did you mean 'distance.sigma'" in bench.error("~distance.sigmaa")


def test_a_primary_config_of_the_users_own(bench):
    bench.write("conf/study.yaml", "defaults: [{distance: dtw}, _self_]\ndim: 3\ndistance: {window: 0.2}")
    (config,) = bench.configs("-cn study seed=2")
    assert (config["dim"], config["seed"], config["reducer"]["name"]) == (3, 2, "owda")
    assert (config["distance"]["name"], config["distance"]["window"]) == ("dtw", 0.2)
    assert "no config absent.yaml" in bench.error("-cn absent")


def test_a_runs_saved_config_repeats_it(bench):
    bench.run(f"{TINY} reducer=pca dim=2 distance=dtw features=deltas")
    (folder,) = bench.outputs.glob("runs/*")
    assert "reused" in bench.run(f"-cd {folder} -cn config").out


def test_cfg_shows_hydras_node_and_single_packages(bench):
    node = yaml.safe_load(bench.run("--cfg hydra hydra/launcher=joblib").out)
    assert list(node) == ["hydra"]
    assert "Joblib" in node["hydra"]["launcher"]["_target_"]
    assert {"hydra", "dim"} <= yaml.safe_load(bench.run("--cfg all --resolve").out).keys()
    assert bench.run("--cfg job -p distance.window distance=dtw distance.window=0.2").out == "0.2\n"
    assert yaml.safe_load(bench.run("--cfg hydra -p hydra.job").out)["name"] == "owbench"
    assert "Did you mean 'distance'" in bench.error("--cfg job -p distanse")


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("--info searchpath", "registry://"),
        ("--info defaults-tree distance=dtw", "distance: dtw"),
        pytest.param("--info", "JoblibLauncher", marks=pytest.mark.slow),
        pytest.param("--info distance.sigma=3", "sigma: 3", marks=pytest.mark.slow),
    ],
)
def test_info(bench, line, text):
    assert text in bench.run(line).out


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("distance=dt", "distance=dtw"),
        ("experiment=opw_di", "experiment=opw_digits"),
        ("distance=dtw distance.wi", "distance.window="),
        ("repo", "report"),
    ],
)
def test_tab_completion(bench, monkeypatch, typed, offered):
    monkeypatch.setenv("COMP_LINE", f"owbench {typed}")
    assert offered in bench.run("-sc query=bash").out.split()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hydra.sweep.dir=x", "Add -m"),
        ("-m hydra.run.dir=x", "hydra.sweep.dir"),
        ("-m hydra.job.name=a,b", "hydra.job.name"),
        ("hydra.job.num=3", "hydra.job.num is not supported"),
        ("hydra.nothing=3", "hydra.nothing"),
        ("hydra.sweeper.max_batch_size=0", "at least 1"),
        ("~classifier", "a run needs one"),
        ("+site=lab", "Unknown key 'site'"),
        ("-p dim", "needs --cfg"),
        ("--experimental-rerun config.pickle", "not supported"),
        ("+hydra.callbacks.mine._target_=absent.Callback", "absent.Callback"),
    ],
)
def test_what_cannot_work_is_refused_by_name(bench, line, words):
    assert words in bench.error(f"{QUICK} {line}")
    assert not bench.records()

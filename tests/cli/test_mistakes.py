import pytest

from tests.cli.bench import TINY, tiny_table

pytestmark = pytest.mark.usefixtures("untracked")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("distance=dwt", ["Unknown distance 'dwt'", "Did you mean 'dtw'", "sinkhorn"]),
        ("-m reducer=none,owdaa", ["'owdaa'", "kernel_lda"]),
        ("features=auto+standardize", ["Did you mean 'standardise'"]),
        ("distance.lamda1=3", ["distance.lamda1", "Did you mean 'lambda1'"]),
        ("-m distance=opw,dtw ++distance.typo=1,2", ["distance.typo"]),
        ("distance=dtw distance.lambda1=3", ["dtw has no lambda1"]),
        ("reducer.n_components=3", ["set by dim"]),
        ("reducer.distance.sigmaa=3", ["Did you mean 'sigma'"]),
        ("reducer.distance=dwt", ["Did you mean 'dtw'"]),
        ("features=standardise features.size=2", ["features.size"]),
        ("dims=3", ["Did you mean 'dim'?"]),
        ("dim=0", ["dim must be"]),
        ("dim=five", ["dim must be"]),
        ("dim.x=5", ["dim must be"]),
        ("seed=-1", ["seed must be"]),
        ("force=maybe", ["true or false"]),
        ("tune=sometimes", ["exhaustive"]),
        ("tune=true tuning.grid.distance.sigmaa=[1,2]", ["Did you mean 'sigma'"]),
        ("tune=true tuning.grid.seed=[1,2]", ["cannot be tuned"]),
        ("tuning.grid.distance.sigma=[1,2]", ["tune=true"]),
        ("tuning=true", ["tune=true"]),
        ("distance.lambda2=-1", ["lambda2 must be"]),
        ("dim=2,5", ["-m"]),
        ("-m dim=interval(1,3)", ["range("]),
        ("dim=[2", ["Cannot read"]),
        ("dim=${nothing}", ["nothing"]),
        ("dim=2 owda", ["key=value"]),
        ("lst", ["Did you mean 'list'"]),
        ("-m experiment=opw_digits,opw_action3d", ["one command for each"]),
        ("experiment=opw_digit", ["Did you mean 'opw_digits'"]),
        ("hydra/launcher=slurm", ["submitit_slurm"]),
        ("dataset=tiny.csv", ["dataset=file dataset.path=tiny.csv"]),
        ("dataset.path=tiny.csv", ["dataset=file"]),
        ("apply one.skops two.skops tiny.csv", ["got 2 models"]),
        ("dataset=file", ["dataset.path"]),
        ("dataset=file dataset.path=absent.csv", ["absent.csv"]),
        ("output_dir=tiny.csv", ["tiny.csv"]),
        ("split=by_group", ["no groups"]),
        (f"{TINY} split=group_kfold split.n_folds=9", ["4 groups"]),
        ("classifier=sklearn.ensemble.Forest", ["Cannot import"]),
        ("classifier=sklearn.decomposition.PCA", ["predict"]),
        ("classifier=svm encoder=sklearn.decomposition.PCA", ["reducer="]),
        ("ui", ["no runs"]),
        ("check nothing", ["Unknown component"]),
        ("list distances", ["Did you mean 'distance'?"]),
        ("apply absent.skops tiny.csv", ["absent.skops"]),
    ],
)
def test_a_mistake_gets_a_few_lines_before_any_job_runs(bench, line, words):
    message = bench.run(line, status=2).err
    assert all(word in message for word in words), message
    assert len(message.splitlines()) <= 10
    assert not bench.records()


def test_data_of_one_class_is_refused(bench):
    bench.write_table("tiny.csv", [row for row in tiny_table() if row[1] in ("label", "sit")])
    assert "one class" in bench.run(TINY, status=2).err

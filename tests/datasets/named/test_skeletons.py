import numpy as np
import pytest
from scipy.io import savemat

import owbench.features  # noqa: F401
from owbench import registry
from owbench.datasets import load
from owbench.datasets.named import msr_action3d, msr_daily_activity3d
from owbench.model_selection.grouping import copies_of
from tests.datasets.helpers import cells, notes


def default_features(data, X):
    for name, parameters in data.recipe:
        X = registry.get("features", name).build(**parameters).fit_transform(X)
    return X


def test_real_action3d(real_data):
    data = load("msr_action3d", path=real_data("msr_action3d"))
    assert (len(data.X_train), len(data.X_test), len(set(data.y))) == (284, 273, 20)
    assert set(data.groups[data.is_test]) == {2, 4, 6, 8, 10}
    assert (data.y[0], data.y[-1]) == ("high arm wave", "pick up and throw")
    assert data.X[0][0, :4].tolist() == [-0.371736, 0.371031, 2.674849, -0.014095]
    assert "dropped 252 frames that are all zero (lost tracking) from 13 sequences" in notes(data)
    features = np.concatenate(default_features(data, data.X[::40]))
    assert (features.shape[1], np.linalg.matrix_rank(features)) == (315, 42)


def test_real_daily_activity(real_data):
    data = load("msr_daily_activity3d", path=real_data("msr_daily_activity3d"))
    assert (len(data.X_train), len(data.X_test), len(set(data.y))) == (160, 160, 16)
    assert "dropped 4 frames with NaN" in notes(data)
    copies = copies_of(data)
    assert data.ids[np.bincount(copies)[copies] > 1].tolist() == ["a03_s09_e02", "a03_s10_e02"]
    assert default_features(data, data.X[:1])[0].shape == (129, 390)


def test_the_publishers_daily_activity_files_agree_with_the_reformatted(real_data):
    samples = real_data("format_samples") / "msr_daily_activity3d_original"
    for clip in ("a01_s01_e01", "a01_s02_e01"):
        original = msr_daily_activity3d.read_clip(samples / f"{clip}_skeleton.txt")
        rounded = msr_daily_activity3d.read_clip(
            real_data("msr_daily_activity3d") / f"{clip}_skeleton_proj.txt"
        )
        np.testing.assert_allclose(original, rounded, atol=5.1e-4)
    assert np.isnan(msr_daily_activity3d.read_clip(samples / "a13_s06_e01_skeleton.txt")[:, 0]).sum() == 36


def test_action3d_in_screen_coordinates(real_data, write, tmp_path):
    sample = (real_data("format_samples") / "msr_action3d_screen/a06_s03_e01_skeleton.txt").read_text()
    for clip in msr_action3d.CLIPS:
        write(sample if clip == "a06_s03_e01" else "1 2 3 1\n" * 20, f"unzipped/{clip}_skeleton.txt")
    data = load("msr_action3d", path=tmp_path)
    assert (len(data.X), "screen coordinates" in notes(data)) == (557, True)
    assert max(x.max() for x in data.X) < 1000
    assert "overflowed coordinate from 1 sequence" in notes(data)


def person(value):
    return "".join(f"{value * joint} 0 1 1\r\n9 9 9 0\r\n" for joint in range(20))


ORIGINAL = f"3 20\r\n40\r\n{person(1)}0\r\n80\r\n{person(2)}{person(5)}"


def test_daily_activity_from_the_publisher(write, tmp_path):
    for clip in msr_daily_activity3d.CLIPS:
        write(ORIGINAL, f"{clip}_skeleton.txt")
    data = load("msr_daily_activity3d", path=tmp_path, recipe="velocity_acceleration")
    assert data.X[0][:, 3:6].tolist() == [[1, 0, 1], [2, 0, 1]]
    (features,) = default_features(data, data.X[:1])
    assert features.shape == (2, 120)
    assert features[0, :60:3].tolist() == list(range(20))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ORIGINAL[:-30], "cut off: it ends after 2 of its 3 frames"),
        (ORIGINAL.replace("\n80", "\n81"), "line 44: expected a count"),
        (ORIGINAL.replace("38 0 1 1", "38 0"), "line 83: expected 4 numbers"),
        ("1 1 0 0 0\n1 2 0 0 0\n", "cut off"),
        ("1 1 0 0 0\n\n1 3 0 0 0\n", "line 3: the joints"),
        ("", "no frames"),
    ],
)
def test_a_damaged_clip(write, text, message):
    with pytest.raises(ValueError, match=message):
        msr_daily_activity3d.read_clip(write(text, "clip.txt"))


@pytest.mark.parametrize(
    ("name", "file", "source"),
    [
        ("msr_action3d", "a01_s01_e01_skeleton3D.txt", "wanqingli"),
        ("msr_daily_activity3d", "a01_s01_e01_skeleton.txt", "wanqingli"),
        ("chalearn", "trainset.mat", "authors"),
        ("chalearn", "train/Sample00001_data.mat", "challenge"),
    ],
)
def test_absent_and_partial_folders(write, tmp_path, monkeypatch, name, file, source):
    monkeypatch.setenv("OWBENCH_DATA", str(tmp_path))
    with pytest.raises(ValueError, match=f"no data in .*{name}.*{source}"):
        load(name)
    write("", f"{name}/{file}")
    with pytest.raises(ValueError, match=f"partial.*{source}"):
        load(name)


def test_chalearn_as_the_authors_features(tmp_path):
    x = [np.full((length, 100), float(length)) for length in range(1, 6)]
    savemat(tmp_path / "trainset.mat", {"trainset": cells(cells(x[0], x[1]), cells(x[2]))})
    savemat(tmp_path / "testsetdata.mat", {"testsetdata": cells(x[3], x[4])})
    savemat(tmp_path / "testsetlabel.mat", {"testsetlabel": [[2.0], [1.0]]})
    data = load("chalearn", path=tmp_path)
    assert all(np.array_equal(*pair) for pair in zip(data.X, x, strict=True))
    assert (data.y_train.tolist(), data.y_test.tolist(), data.recipe) == ([1, 1, 2], [2, 1], ())


def save_sample(path, positions, labels):
    path.parent.mkdir(exist_ok=True)
    frames = np.array([({"WorldPosition": joints},) for joints in positions], [("Skeleton", object)])
    labels = np.array(labels, [("Name", object), ("Begin", object), ("End", object)])
    savemat(path, {"Video": {"Frames": frames, "Labels": labels}})


def test_chalearn_from_the_challenge(tmp_path):
    positions = np.random.default_rng(0).normal(size=(9, 20, 3))
    positions[:2] = 0
    save_sample(tmp_path / "training1/Sample00001_data.mat", positions, [("ok", 2, 4), ("basta", 6, 9)])
    save_sample(tmp_path / "validation1/Sample00410_data.mat", positions, [("ok", 5, 5)])
    data = load("chalearn", path=tmp_path)
    for x, kept in zip(data.X, (positions[2:4], positions[5:9], positions[4:5]), strict=True):
        assert np.array_equal(x, kept.reshape(-1, 60))
    assert (data.y_train.tolist(), data.y_test.tolist()) == (["ok", "basta"], ["ok"])
    assert "partial" in data.warnings[0]
    assert default_features(data, data.X_train)[1].shape == (4, 100)

    save_sample(tmp_path / "validation1/Sample00410_data.mat", positions, [])
    with pytest.raises(ValueError, match="has no labels"):
        load("chalearn", path=tmp_path)

import io

import matplotlib as mpl
import numpy as np
import pytest
from PIL import Image
from sklearn.exceptions import NotFittedError

from owbench.distances import DTW, OPW, Distance
from owbench.plots import plot_alignments, plot_barycenters, plot_confusion, plot_trajectories
from owbench.plots.png import confusion_png, png_bytes, trajectories_png
from owbench.reducers import OWDA, PCA
from tests.plots.drawing import AWKWARD, drawn_text, legend_text


def walks(n, n_features=3):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(rng.integers(1, 12), n_features)).cumsum(axis=0) for _ in range(n)]


def bold_paths(figure):
    return [line.get_xydata() for line in figure.axes[0].lines if line.get_linestyle() == "-"]


def test_trajectories_show_each_sequence_and_each_class_mean():
    ramp = np.arange(12.0).reshape(4, 3)
    figure = plot_trajectories([ramp, -ramp, ramp + 2], ["b", "a", "b"], dimensions=(2, 0))
    thin = figure.axes[0].collections[1].get_segments()
    np.testing.assert_array_equal(thin, [ramp[:, [2, 0]], ramp[:, [2, 0]] + 2])
    np.testing.assert_array_equal(bold_paths(figure), [-ramp[:, [2, 0]], ramp[:, [2, 0]] + 1])
    assert legend_text(figure) == ["a", "b"]


def test_one_dimension_is_drawn_against_time():
    figure = plot_trajectories([np.array([3.0, 5.0, 4.0])], [0])
    np.testing.assert_array_equal(bold_paths(figure)[0], [[0, 3], [0.5, 5], [1, 4]])
    assert figure.axes[0].get_xlabel() == "Relative time"


def test_thousands_of_sequences_are_thinned_and_every_class_keeps_a_colour():
    figure = plot_trajectories(walks(2000), np.arange(2000) % 25, max_sequences=100)
    collections = figure.axes[0].collections
    assert [len(each.get_segments()) for each in collections] == [4] * 25
    assert len({tuple(each.get_color()[0]) for each in collections}) == 25


def test_confusion_is_shaded_by_row_and_shows_the_counts():
    (ax,) = plot_confusion([[3, 1, 0], [0, 0, 0], [0, 1, 1]], ["a", "b", "c"]).axes
    np.testing.assert_array_equal(ax.collections[0].get_array(), [[75, 25, 0], [0, 0, 0], [0, 50, 50]])
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (0, 0): "3",
        (1, 0): "1",
        (1, 2): "1",
        (2, 2): "1",
    }


def test_classes_that_were_sorted_as_text_are_drawn_in_natural_order():
    (ax,) = plot_confusion(np.diag([5, 6, 7]), ["1", "10", "2"]).axes
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1", "2", "10"]
    assert [text.get_text() for text in ax.texts] == ["5", "7", "6"]
    assert legend_text(plot_trajectories(walks(3), ["s10", "s2", "s1"])) == ["s1", "s2", "s10"]
    assert plot_confusion(np.eye(2), ["b", "a"]).axes[0].get_yticklabels()[0].get_text() == "b"


def test_a_picture_in_a_reused_frame_equals_the_figure():
    def pixels(png):
        return np.asarray(Image.open(io.BytesIO(png)))

    for scale in (100, 1):
        for fast, plain, arguments in [
            (confusion_png, plot_confusion, ([[scale, 1], [100 // scale, 0]], ["a", "b"])),
            (trajectories_png, plot_trajectories, ([scale * x for x in walks(6)], ["a", "b"] * 3)),
        ]:
            np.testing.assert_array_equal(pixels(fast(*arguments)), pixels(png_bytes(plain(*arguments))))


def test_alignments_show_each_distances_own_plan_and_value():
    x, y = np.sin(np.arange(9.0)), np.sin(np.arange(14.0) / 2)
    axes = plot_alignments(x, y).axes
    for column, distance in enumerate([OPW().fit([x, y]), DTW()]):
        np.testing.assert_allclose(axes[2 + column].images[0].get_array(), distance.align(x, y).plan)
        assert axes[column].get_title() == f"{type(distance).__name__}: distance {distance(x, y):.4g}"
    links = np.array(axes[1].collections[0].get_segments())[:, :, 0]
    np.testing.assert_array_equal(links, np.argwhere(DTW().align(x, y).plan) + 1)


def test_alignments_leave_the_users_distance_unfitted():
    distance = OPW()
    plot_alignments([1.0], [1.0, 2.0], {"mine": distance})
    with pytest.raises(NotFittedError):
        distance([1.0], [2.0])


def test_barycenters_are_drawn_in_the_subspace_or_as_learned():
    reducer = OWDA(n_components=2, n_supports=4).fit(walks(12), ["u", "v", "w"] * 4)
    np.testing.assert_allclose(bold_paths(plot_barycenters(reducer)), reducer.transform(reducer.barycenters_))
    figure = plot_barycenters(reducer, projected=False)
    np.testing.assert_allclose(bold_paths(figure), np.array(reducer.barycenters_)[:, :, :2])
    assert legend_text(figure) == ["u", "v", "w"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plot_trajectories(walks(10), AWKWARD * 2),
        lambda: plot_confusion(np.eye(5), AWKWARD),
        lambda: plot_barycenters(OWDA(n_components=2).fit(walks(10), AWKWARD * 2)),
    ],
)
def test_labels_stay_text(draw):
    assert set(AWKWARD) <= drawn_text(draw())


def test_the_users_settings_are_left_alone():
    before = mpl.rcParams.copy()
    plot_confusion([[1]], ["a"]).savefig(io.BytesIO(), format="raw")
    assert mpl.rcParams.copy() == before


class Planless(Distance):
    def between(self, x, y):
        return 0.0


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot_trajectories(walks(3), [0, 1]), "Expected 3 labels"),
        (lambda: plot_trajectories(walks(2), [0, 1], dimensions=(0, 3)), "one or two of 0 to 2"),
        (lambda: plot_confusion(np.eye(3), ["a", "b"]), "each of 2 labels"),
        (lambda: plot_confusion([[np.nan]], ["a"]), "finite"),
        (lambda: plot_alignments(np.ones((4, 2)), np.ones((5, 3))), "y has 3, x has 2"),
        (lambda: plot_alignments([1.0], [2.0], feature=1), "from 0 to 0"),
        (lambda: plot_alignments([1.0], [2.0], [DTW()]), "must map titles"),
        (lambda: plot_alignments([1.0], [2.0], {"a": Planless()}), "Planless has no alignment"),
        (lambda: plot_barycenters(OWDA()), "not fitted"),
        (lambda: plot_barycenters(PCA(2).fit(walks(4))), "PCA learns no barycenters"),
    ],
)
def test_bad_input_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file_format", ["png", "pdf"])
def test_labels_in_any_script_draw_without_warnings_and_stay_distinct(file_format):
    labels = ["走る", "歩く", "달리기", "दौड़", "วิ่ง", "ركض", "шли", "🏃", "ᶁ"]
    confusion = plot_confusion(np.eye(9), labels)
    for figure in (confusion, plot_trajectories(walks(9), labels)):
        figure.savefig(io.BytesIO(), format=file_format, dpi=30)
    names = [label.get_text() for label in confusion.axes[0].get_yticklabels()]
    assert len(set(names)) == 9
    # The default font has the Cyrillic. Only another of Matplotlib's own fonts has the last letter.
    assert {"шли", "ᶁ"} <= set(names)

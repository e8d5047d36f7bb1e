"""The tables and the plot of docs/auto.md: `python -m benchmarks.auto_report FOLDER PLOT.png`.

FOLDER holds what `benchmarks.auto_uea` measured.
"""

import argparse
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import wilcoxon

from owbench.plots.style import MUTED, PALETTE, new_figure, styled

NAMES = {"auto": "AutoClassifier", "minirocket": "MiniRocket", "blend": "Kernel blend", "dtw": "1-NN DTW"}
# Most methods are near chance on these.
NOISY = ["AtrialFibrillation", "FingerMovements"]


def published_accuracies(measured: pd.DataFrame) -> pd.DataFrame:
    """Return problems by published methods, in percent, on the measured resamples."""
    table = pd.read_csv(str(files("owbench.report") / "reference/uea_resamples.csv.gz"))
    table = table[table["dataset"].isin(measured["problem"]) & table["resample"].isin(measured["resample"])]
    return 100 * table.pivot_table("accuracy", "dataset", "classifier").dropna(axis=1)


def ablations(measured: pd.DataFrame) -> pd.DataFrame:
    """Return the accuracy in percent and the log loss, for each variant and problem."""
    rows = [
        (variant, run.problem, 100 * accuracy, loss)
        for run in measured[measured["method"] == "auto"].itertuples()
        for variant, (accuracy, loss) in run.ablation.items()
    ]
    return pd.DataFrame(rows, columns=["variant", "problem", "accuracy", "log_loss"]).pivot_table(
        index="problem", columns="variant"
    )


def summaries(measured: pd.DataFrame, accuracy: pd.DataFrame, seconds: pd.DataFrame) -> Iterator[object]:
    """Yield the tables and figures to print."""
    published = published_accuracies(measured)
    table = pd.DataFrame({"auto": accuracy["auto"], "HC2": published["HC2"]})
    ratios = seconds["auto"] / seconds["minirocket"]
    yield table.join(seconds.add_suffix(" s")).assign(ratio=ratios)
    yield pd.DataFrame({"mean": table.mean(), "without noisy sets": table.drop(NOISY).mean()})
    yield f"In all: {seconds.sum().round(1).to_dict()} s. The median ratio is {ratios.median():.2f}."

    field = published.assign(auto=accuracy["auto"]).round(4)
    ranks = field.rank(axis=1, ascending=False).mean()
    yield pd.DataFrame({"rank": ranks, "mean": field.mean()}).sort_values("rank")
    lead = field["auto"] - field["HC2"]
    yield f"Against HC2: {sum(lead > 0)} wins, {sum(lead < 0)} losses, p = {wilcoxon(lead).pvalue:.3f}"

    variants = ablations(measured)
    yield variants.mean().unstack(0).round(3).astype(str)
    losses = variants["log_loss"]
    yield (
        pd.DataFrame({"all": losses["all"], "best part": losses.filter(like="only").min(axis=1)})
        .round(3)
        .astype(str)
    )


@styled
def plot(accuracy: pd.Series, ratios: pd.Series, published: float) -> Figure:
    """Draw mean accuracy against time. HIVE-COTE 2 was not timed here, so it is a line."""
    figure, (ax,) = new_figure(5.6, 3.0)
    ax.axhline(published, color=MUTED, linewidth=0.8, linestyle="--")
    place = ax.get_yaxis_transform()
    ax.text(0.01, published + 0.2, "HIVE-COTE 2 (published; not timed)", transform=place, color=MUTED, size=8)
    for method in accuracy.index:
        point = ratios[method], accuracy[method]
        ax.plot(*point, "o", color=PALETTE[method == "auto"])
        ax.annotate(NAMES[method], point, xytext=(6, -7), textcoords="offset points")
    ax.set(xlim=(0, 1.35 * ratios.max()), ylabel="Mean accuracy (%)")
    ax.set_xlabel("CPU time to fit and predict, in times MiniRocket's (median of 12 sets)")
    ax.margins(y=0.1)
    return figure


def main() -> None:
    """Print the tables, and save the plot."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("plot", type=Path)
    options = parser.parse_args()
    measured = pd.DataFrame(json.loads(path.read_text()) for path in options.folder.glob("*.json"))
    counts = measured.groupby(["method", "resample"]).size().unstack(0)
    if (counts.stack().dropna() != measured["problem"].nunique()).any():
        raise SystemExit("Some fits are missing. Let benchmarks.auto_uea finish first.")
    # The rivals may have run on fewer resamples. Times and the plot use those that all methods have.
    shared = measured[measured["resample"].isin(counts.dropna().index)]
    accuracy = 100 * measured.pivot_table("accuracy", "problem", "method")
    seconds = shared.pivot_table("seconds", "problem", "method")
    means = 100 * shared.groupby("method")["accuracy"].mean()
    with pd.option_context("display.precision", 2, "display.width", 200, "display.max_columns", None):
        print(*summaries(measured, accuracy, seconds), means, sep="\n\n")
    ratios = seconds.div(seconds["minirocket"], axis=0).median()
    plot(means, ratios, published_accuracies(shared)["HC2"].mean()).savefig(options.plot)


if __name__ == "__main__":
    main()

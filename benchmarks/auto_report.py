"""The tables and the plot of docs/measurements/auto.md: `python -m benchmarks.auto_report FOLDER PLOT.png`.

FOLDER holds what `benchmarks.auto_accuracy` measured. Only resamples that cover all of a group's sets count.
"""

import argparse
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import wilcoxon

from benchmarks.auto_accuracy import SETS
from owbench.plots.style import MUTED, PALETTE, new_figure, styled

NAMES = {"auto": "AutoClassifier", "HC2": "HIVE-COTE 2", "HC1": "HIVE-COTE 1", "MR": "MultiROCKET"}


def accuracies(measured: pd.DataFrame, sets: str) -> pd.DataFrame:
    """Return the measured and the published accuracies in percent, by set and resample."""
    archive = "uea" if sets == "uea" else "ucr"
    published = pd.read_csv(str(files("owbench.report") / f"reference/{archive}_resamples.csv.gz"))
    published = published.pivot_table("accuracy", ["dataset", "resample"], "classifier")
    own = measured.pivot_table("accuracy", ["problem", "resample"], "method").dropna()
    own = own[own.groupby("resample")["auto"].transform("size") == len(SETS[sets])]
    return 100 * own.join(published.rename_axis(own.index.names)).dropna(axis=1)


def by_split(table: pd.DataFrame) -> pd.DataFrame:
    """Return each method's mean on the official split, on the other resamples, and on all."""
    means = table.groupby("resample").mean()
    return pd.DataFrame({"official": means.loc[0], "resampled": means.drop(0).mean(), "all": means.mean()})


def summaries(measured: pd.DataFrame, table: pd.DataFrame) -> Iterator[object]:
    """Yield the tables and figures of one group of sets."""
    by_set = table.groupby("problem").mean().round(6)
    yield by_set.filter(["auto", "previous", "HC2"])
    ranks = by_set.drop(columns="previous", errors="ignore").rank(axis=1, ascending=False).mean()
    yield by_split(table).assign(rank=ranks).sort_values("all", ascending=False).head(6)
    for rival in by_set.filter(["previous", "HC2"]):
        lead = by_set["auto"] - by_set[rival]
        yield f"Against {rival}: {sum(lead > 0)} wins, {sum(lead < 0)} losses, p = {wilcoxon(lead)[1]:.3f}"
    seconds = measured.pivot_table("seconds", ["problem", "resample"], "method").loc[table.index]
    yield f"Mean CPU seconds for a set: {seconds.mean().round(2).to_dict()}"
    without = pd.DataFrame(measured["without"].tolist(), measured.index).dropna()
    losses = 100 * without.rsub(measured["accuracy"], axis=0).mean()
    yield f"Points lost without each part: {losses.round(2).to_dict()}"


@styled
def plot(table: pd.DataFrame) -> Figure:
    """Draw the mean accuracy of AutoClassifier and of each published method."""
    means = by_split(table.drop(columns="previous", errors="ignore")).sort_values("all")
    figure, (ax,) = new_figure(5.6, 3.4)
    colours, names = (
        [PALETTE[1] if name == "auto" else MUTED for name in means.index],
        means.rename(NAMES).index,
    )
    resampled = f"Resamples 1 to {table.index.get_level_values('resample').max()}"
    ax.scatter(means["official"], names, color=colours, label="Official split")
    ax.scatter(means["resampled"], names, facecolors="none", edgecolors=colours, label=resampled)
    ax.get_yticklabels()[means.index.get_loc("auto")].set(weight="bold", color=PALETTE[1])
    ax.set_xlabel("Mean accuracy (%) on 27 UCR sets that played no part in the design")
    ax.legend(loc="upper left")
    return figure


def main() -> None:
    """Print the tables, and save the plot of the reporting sets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("plot", type=Path)
    options = parser.parse_args()
    fits = pd.DataFrame(json.loads(path.read_text()) for path in options.folder.glob("*.json"))
    for sets, problems in SETS.items():
        measured = fits[fits["problem"].isin(problems)]
        if measured.empty:
            continue
        table = accuracies(measured, sets)
        print(f"# {sets}, resamples {sorted(set(table.index.get_level_values('resample')))}")
        with pd.option_context("display.precision", 2):
            print(*summaries(measured, table), sep="\n\n", end="\n\n")
        if sets == "reporting":
            plot(table).savefig(options.plot)


if __name__ == "__main__":
    main()

"""``owbench [-m] key=value ...``: run the jobs that are not finished, log them, and show the table."""

import argparse
from pathlib import Path

from owbench import __version__
from owbench.cli import COMMANDS, interrupts
from owbench.cli.console import columns

EXAMPLES = """\
examples:
  owbench                                    OWDA to 5, OPW 1-NN, on the embedded data
  owbench -m reducer=none,lda,owda dim=2,5,8 classifier=knn,svm
  owbench dataset=file dataset.path=mine.csv tune=true save_model=true
  owbench -m experiment=opw_digits           a preset sweep
  owbench -m dim=2,5,8 hydra/launcher=joblib

groups: dataset, features, reducer, distance, encoder, classifier, split, metric, experiment
keys: dim, seed, name, output_dir, tune, force, save_model; `owbench list` shows them all

commands:
"""
INFO_TOPICS = ["all", "config", "defaults", "defaults-tree", "plugins", "searchpath"]


def main(argv: list[str]) -> int:
    """Run the command with these arguments, and return its exit status."""
    flags = _parse(argv)
    # Imported late, so that --help answers at once.
    from hydra.types import RunMode

    from owbench.cli.config import show
    from owbench.cli.config.request import read_request
    from owbench.cli.config.sources import Loader
    from owbench.cli.plugins import load_components

    load_components()
    folders = [folder for folder in (flags.config_dir, flags.config_path) if folder]
    loader = Loader(folders, flags.config_name, flags.settings)
    if flags.shell_completion:
        show.complete_word(loader, flags.settings)
        return 0
    if flags.info:
        show.show_info(loader, flags.info, flags.settings)
        return 0
    mode = RunMode.MULTIRUN if flags.multirun else RunMode.RUN if flags.run else None
    request = read_request(loader, flags.settings, mode)
    interrupts.check()
    if flags.cfg:
        show.show_configs(request, flags.cfg, flags.package, flags.resolve)
        return 0

    from owbench.cli.sweep.session import Session
    from owbench.experiment.storage.origin import describe_origin

    return Session(request, describe_origin(argv)).run()


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="owbench",
        usage="owbench [-m] [key=value ...]\n       owbench COMMAND [-h]",
        description="Compare distances, projections and classifiers on labelled sequences of vectors.",
        epilog=EXAMPLES + columns([[f"  {name}", summary] for name, (_, summary) in COMMANDS.items()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="key=value", help="Hydra overrides")
    mode, display = (
        parser.add_mutually_exclusive_group().add_argument,
        parser.add_mutually_exclusive_group().add_argument,
    )
    add = parser.add_argument
    mode("-m", "--multirun", action="store_true", help="sweep over values given as a,b,c")
    mode("-r", "--run", action="store_true", help="run one job, even if the preset is a sweep")
    display("-c", "--cfg", choices=["job", "hydra", "all"], help="show the configs, and run nothing")
    add("-p", "--package", metavar="KEY", help="with --cfg, show only this part")
    add("--resolve", action="store_true", help="with --cfg, also resolve the hydra node")
    display(
        "-i", "--info", nargs="?", const="all", metavar="TOPIC", help=f"show one of: {', '.join(INFO_TOPICS)}"
    )
    add("-cd", "--config-dir", type=Path, metavar="DIR", help="your own config folder (conf)")
    add("-cp", "--config-path", type=Path, metavar="DIR", help="the same, and searched first")
    add("-cn", "--config-name", metavar="NAME", help="your own primary config")
    display("-sc", "--shell-completion", action="store_true", help='use: eval "$(owbench -sc install=bash)"')
    add("--hydra-help", action="help", help=argparse.SUPPRESS)
    add("--experimental-rerun", help=argparse.SUPPRESS)
    add("--version", action="version", version=f"owbench {__version__}")
    flags = parser.parse_intermixed_args(argv)

    if flags.info and flags.info not in INFO_TOPICS:
        if "=" not in flags.info:
            parser.error(f"--info takes one of: {', '.join(INFO_TOPICS)}")
        flags.info, flags.settings = "all", [flags.info, *flags.settings]
    if flags.experimental_rerun:
        raise ValueError(
            "--experimental-rerun is not supported. To repeat a run, give its folder and its saved config: "
            "owbench -cd outputs/runs/RUN -cn config"
        )
    if not flags.cfg and (flags.package or flags.resolve):
        raise ValueError(f"{'--package' if flags.package else '--resolve'} needs --cfg job, hydra or all.")
    return flags

"""`owbench [-m] key=value ...`: plan the jobs, run those that are not finished, log them, show the table."""

import argparse
import time
import uuid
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


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    # Imported late, so that --help answers at once.
    from omegaconf import OmegaConf

    from owbench.cli.compose import hydra_session, read_request
    from owbench.cli.plan import check_unused, resolve
    from owbench.cli.plugins import load_components
    from owbench.cli.session import Session

    load_components()
    with hydra_session(arguments.config_dir):
        request = read_request(arguments.settings, arguments.multirun)
        interrupts.check()
        if arguments.cfg:
            configs, unused = zip(*map(resolve, request.jobs), strict=True)
            check_unused(list(unused), request.typed_keys)
            print("---\n".join(map(OmegaConf.to_yaml, configs)), end="")
            return 0
        return Session(request, f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}").run()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="owbench",
        usage="owbench [-m] [key=value ...]\n       owbench COMMAND [-h]",
        description="Compare distances, projections and classifiers on labelled sequences of vectors.",
        epilog=EXAMPLES + columns([[f"  {name}", summary] for name, (_, summary) in COMMANDS.items()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("settings", nargs="*", metavar="key=value", help="Hydra overrides")
    parser.add_argument("-m", "--multirun", action="store_true", help="sweep over values given as a,b,c")
    parser.add_argument("-c", "--cfg", choices=["job"], help="show each job's config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)  # Hydra's; always on here
    parser.add_argument("-cd", "--config-dir", type=Path, metavar="DIR", help="your own presets (conf)")
    parser.add_argument("--version", action="version", version=f"owbench {__version__}")
    return parser

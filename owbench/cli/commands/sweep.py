"""``owbench [-m] key=value ...``: run the jobs that are not finished, log them, and show the table."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from owbench import __version__
from owbench.cli import COMMANDS, interrupts
from owbench.cli.console import columns, printing_warnings

if TYPE_CHECKING:
    from owbench.config.compose import Composer

EXAMPLES = """\
examples:
  owbench                                    OWDA to 5, OPW 1-NN, on the embedded data
  owbench experiment=compare dataset=file dataset.path=mine.csv
  owbench -m reducer=none,lda,owda dim=2,5,8 classifier=knn,svm
  owbench dataset=file dataset.path=mine.csv tune=true save_model=true
  owbench -m dim=2,5,8 hydra/launcher=joblib

groups: dataset, features, reducer, distance, encoder, classifier, split, metric, perturbation, experiment
keys: dim, seed, name, output_dir, tune, force, save_model; `owbench list` shows them all

commands:
"""


def main(argv: list[str]) -> int:
    """Run the command with these arguments, and return its exit status."""
    flags = _parse(argv)
    # Imported late, so that --help answers at once.
    from hydra.core.override_parser.overrides_parser import OverridesParser

    from owbench.cli.hydra_app import call_hydra, check_hydra_keys, use_our_sweeper
    from owbench.cli.plugins import load_components
    from owbench.cli.sweep import Sweep
    from owbench.config.compose import Composer
    from owbench.config.overrides import read_axis
    from owbench.config.sources import PRIMARY, lay_over_primary, search_path
    from owbench.experiment.origin import describe_origin

    load_components()
    with (
        printing_warnings(),
        search_path(list(filter(None, [flags.config_dir, flags.config_path]))) as loader,
    ):
        use_our_sweeper()
        name = lay_over_primary(loader, flags.config_name) if flags.config_name else PRIMARY
        if flags.shell_completion:
            if not _completes_command(flags.settings):
                call_hydra(name, ["--shell-completion", *flags.settings])
            return 0
        typed = [read_axis(OverridesParser.create(loader), text) for text in flags.settings]
        check_hydra_keys(typed)
        composer = Composer(loader, typed, flags.is_sweep, name)
        interrupts.check()
        if flags.cfg == "job":
            _show_jobs(composer, flags.package)
        elif flags.cfg or flags.info or flags.hydra_help:
            options = {"--cfg": flags.cfg, "--package": flags.package, "--info": flags.info}
            shown = [f"{flag}={value}" for flag, value in options.items() if value]
            shown += ["--resolve"] * flags.resolve + ["--hydra-help"] * flags.hydra_help
            first = composer.overrides([axis.split()[0] for axis in composer.axes])
            call_hydra(name, [*shown, *composer.for_hydra, *first])
        else:
            return Sweep(composer, describe_origin(argv)).run()
    return 0


def _show_jobs(composer: "Composer", package: str | None) -> None:
    """Print each job's whole config, or one part of it. Hydra's own ``--cfg`` takes no sweep."""
    from omegaconf import OmegaConf

    from owbench.config.config import Config
    from owbench.experiment.plan import check_unused
    from owbench.words import suggest

    composer.check_own_keys(combinations := composer.combinations())
    configs = [Config.resolve(combination.given) for combination in combinations]
    check_unused([config.unused for config in configs], composer.typed_keys)
    keys, documents = [] if package in (None, "_global_") else str(package).split("."), []
    for config in configs:
        shown: Any = config.given | config.as_dict(with_idle=True)
        for key in keys:
            if not isinstance(shown, dict) or key not in shown:
                hint = suggest(key, shown) if isinstance(shown, dict) else ""
                raise ValueError(f"The config has no package {package!r}. {hint}")
            shown = shown[key]
        heading = f"# @package {package}\n" if keys else ""
        documents.append(
            heading + OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n"
        )
    print("---\n".join(documents), end="")


def _completes_command(arguments: list[str]) -> bool:
    """Offer the subcommands to a shell's query. After one of them, the shell completes file names."""
    is_query = any(argument.startswith("query=") for argument in arguments)
    first, *others = os.environ.get("COMP_LINE", "").partition(" ")[2].split(" ")
    for command in COMMANDS if is_query and not others else ():
        if command.startswith(first):
            print(command)
    return is_query and bool(others) and first in COMMANDS


def _parse(argv: list[str]) -> argparse.Namespace:
    """Read Hydra's flags, since the settings among them must be quoted before Hydra parses those."""
    parser = argparse.ArgumentParser(
        prog="owbench",
        usage="owbench [-m] [key=value ...]\n       owbench COMMAND [-h]",
        description="Compare distances, projections and classifiers on labelled sequences of vectors.",
        epilog=EXAMPLES + columns([[f"  {name}", summary] for name, (_, summary) in COMMANDS.items()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("settings", nargs="*", metavar="key=value", help="Hydra overrides")
    mode(
        "-m", "--multirun", dest="is_sweep", action="store_const", const=True, help="sweep over values a,b,c"
    )
    mode("-r", "--run", dest="is_sweep", action="store_const", const=False, help="run one job of a preset")
    add("-c", "--cfg", choices=["job", "hydra", "all"], help="show the configs, and run nothing")
    add("-p", "--package", metavar="KEY", help="with --cfg, show only this part")
    add("--resolve", action="store_true", help="with --cfg, also resolve the hydra node")
    add("-i", "--info", nargs="?", const="all", metavar="TOPIC", help="show Hydra's search path and plugins")
    add("-cd", "--config-dir", type=Path, metavar="DIR", help="your own config folder (conf)")
    add("-cp", "--config-path", type=Path, metavar="DIR", help="the same, and searched first")
    add("-cn", "--config-name", metavar="NAME", help="your own primary config")
    add("-sc", "--shell-completion", action="store_true", help='use: eval "$(owbench -sc install=bash)"')
    add("--hydra-help", action="store_true", help="show Hydra's help")
    add("--experimental-rerun", help=argparse.SUPPRESS)
    add("--version", action="version", version=f"owbench {__version__}")
    flags = parser.parse_intermixed_args(argv)

    if flags.info and "=" in flags.info:
        flags.info, flags.settings = "all", [flags.info, *flags.settings]
    if flags.experimental_rerun:
        raise ValueError(
            "--experimental-rerun is not supported. Use: owbench -cd outputs/runs/RUN -cn config"
        )
    if not flags.cfg and (flags.package or flags.resolve):
        raise ValueError(f"{'--package' if flags.package else '--resolve'} needs --cfg job, hydra or all.")
    return flags

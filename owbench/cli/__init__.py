"""The `owbench` command."""

import atexit
import gc
import importlib
import os
import sys

from owbench.cli import interrupts
from owbench.words import suggest

__all__ = ["main"]

# A subcommand's module has `main(argv) -> int`, and is imported only when it is called.
COMMANDS = {
    "list": ("listing", "show the components and presets, with their parameters"),
    "inspect": ("inspect", "write a page that shows what a data set holds"),
    "ui": ("ui", "open the runs in MLflow"),
    "report": ("report", "write tables, figures and a page from the stored runs"),
    "check": ("check", "run the contract suite on plugins"),
    "apply": ("apply", "predict or project new data with a saved model"),
    "sync": ("sync", "bring MLflow up to date with the stored runs"),
    "cache": ("cache", "show or clear the cache of fitted stages"),
}
# The setting that makes a command write elsewhere. A sweep's is output_dir.
DESTINATION_KEYS = {"report": "to", "apply": "output", "inspect": "output"}
ERROR_STATUS = 2
GC_THRESHOLD = 100_000


def main(argv: list[str] | None = None) -> int:
    """Run a command line.

    Parameters
    ----------
    argv : list of str, optional
        The arguments. The default is those of this process.

    Returns
    -------
    int
        The exit status.
    """
    if argv is None:
        argv = sys.argv[1:]
        # The libraries make a million lasting objects, which the collector would search again and again.
        gc.set_threshold(GC_THRESHOLD)
        atexit.register(gc.freeze)
    with interrupts.caught():
        try:
            try:
                return _dispatch(argv)
            finally:
                interrupts.check()
        except KeyboardInterrupt:
            print(
                "\nStopped. Finished work is kept; run the same command again to finish the rest.",
                file=sys.stderr,
            )
            return interrupts.exit_status()
        except BrokenPipeError:  # as in `owbench list | head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (ValueError, OSError) as error:
            if os.environ.get("HYDRA_FULL_ERROR") == "1":
                raise
            print(f"Error: {_describe(error, argv)}", file=sys.stderr)
            return ERROR_STATUS


def _dispatch(argv: list[str]) -> int:
    module, first = "sweep", argv[0] if argv else "-"
    if first in COMMANDS:
        module, argv = COMMANDS[first][0], argv[1:]
    elif first.isidentifier():
        raise ValueError(f"Unknown command {first!r}. {suggest(first, COMMANDS)} Settings are key=value.")
    return importlib.import_module(f"owbench.cli.commands.{module}").main(argv)


def _describe(error: Exception, argv: list[str]) -> str:
    if not isinstance(error, OSError):
        return str(error)
    from owbench.cli.disk import describe_os_error

    if argv and argv[0] in COMMANDS:
        return describe_os_error(error, DESTINATION_KEYS.get(argv[0]))
    folders = (
        text.partition("=") for text in argv if text.startswith(("hydra.run.dir=", "hydra.sweep.dir="))
    )
    keys = [key for key, _, folder in folders if folder in str(error.filename)]
    return describe_os_error(error, keys[0] if keys else "output_dir")

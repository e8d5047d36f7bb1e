"""Start MLflow's server on loopback, and print the link to the runs table."""

from collections.abc import Container
from contextlib import suppress
from typing import Any

from owbench.cli import interrupts
from owbench.cli.arguments import Parser
from owbench.cli.commands.sync import open_tracker
from owbench.cli.console import say, warn
from owbench.tracking.failures import short_cause
from owbench.tracking.server import HOST, free_port, runs_link, serve
from owbench.tracking.store import Store
from owbench.tracking.view import KEY, save_view, view_of

DEFAULT_PORT = 5000


def main(argv: list[str]) -> int:
    parser = Parser("ui", __doc__)
    parser.add_output_dir()
    parser.add_key("port", type=int, help=f"by default {DEFAULT_PORT}, or a free one if that is taken")
    arguments = parser.parse(argv)
    tracker = open_tracker(arguments.output_dir)
    if not tracker.sync():
        return 1
    store = tracker.store
    experiments = store.experiments()
    views = _views(store, experiments)
    if store.is_server:  # only our own server can make a view the default
        say(_links(experiments, str(store), views))
        return 0
    port = _choose_port(arguments.port)
    say("Starting MLflow's server ...")
    with serve(store, port, views) as server:
        say(_links(experiments, f"http://{HOST}:{port}") + "\nPress Ctrl-C to stop.")
        with suppress(KeyboardInterrupt):
            raise OSError(f"MLflow's server stopped with status {server.wait()}.")
    interrupts.forget()  # the usual way to end this command
    return 0


def _choose_port(wanted: int | None) -> int:
    try:
        return free_port(DEFAULT_PORT if wanted is None else wanted)
    except (OSError, OverflowError) as error:
        if wanted is None:
            return free_port(0)
        raise ValueError(f"Cannot use port {wanted}: {error}. Give another port=...") from None


def _views(store: Store, experiments: list[Any]) -> dict[str, Any]:
    """Save a view of each experiment, and return the views by the experiment's id."""
    views = {}
    for experiment in experiments:
        try:
            store.hide_replaced_runs(experiment)
            view = view_of(store, experiment)
            save_view(store, experiment, view)
            views[experiment.experiment_id] = view
        except Exception as error:  # on a shared server, another user's experiment may be read-only
            warn(f"Cannot save a view of the experiment {experiment.name}: {short_cause(error, store)}")
    return views


def _links(experiments: list[Any], address: str, linked_views: Container[str] = ()) -> str:
    lines = []
    for experiment in experiments:
        view = KEY if experiment.experiment_id in linked_views else None
        lines.append(f"{experiment.name}: {runs_link(address, experiment.experiment_id, view)}")
    return "\n".join(lines) or f"No experiment shows any of these runs: {address}"

"""Show the size of the cache of fitted stages, or clear it. Results are never touched."""

from owbench.cli.arguments import Parser
from owbench.cli.console import say
from owbench.experiment.cache import StageCache
from owbench.results.records import Records


def main(argv: list[str]) -> int:
    """Run ``owbench cache``, and return its exit status."""
    parser = Parser("cache", __doc__)
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_output_dir()
    arguments = parser.parse(argv)
    cache = StageCache(Records(arguments.output_dir).cache, cap_bytes=0, command="")
    sizes = [size for _, size in cache.entries()]
    if arguments.action == "clear":
        cache.trim()
    verb = "Cleared" if arguments.action == "clear" else "Cached stages"
    say(f"{verb}: {len(sizes)}, {sum(sizes) / 1e6:.1f} MB, in {cache.folder}")
    return 0

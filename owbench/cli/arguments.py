"""Arguments of the subcommands, which take `key=value` as runs do, beside `--key value`."""

import argparse
from pathlib import Path
from typing import Any


class Parser(argparse.ArgumentParser):
    """The argument parser of a subcommand. `description` is the text for ``--help``."""

    def __init__(self, command: str, description: str | None) -> None:
        super().__init__(prog=f"owbench {command}", description=description, allow_abbrev=False)
        self._keys: dict[str, str] = {}

    def add_key(self, key: str, **options: Any) -> None:
        """Add an option that is written ``key=value`` or ``--key value``. `options` are argparse's."""
        self._keys[key] = "--" + key.replace("_", "-")
        self.add_argument(self._keys[key], **options)

    def add_output_dir(self) -> None:
        """Add the option ``output_dir``."""
        self.add_key("output_dir", type=Path, default=Path("outputs"), help="the runs' folder (outputs)")

    def parse(self, argv: list[str]) -> argparse.Namespace:
        """Parse the arguments, which may come in any order."""
        parts = [argument.partition("=") for argument in argv]
        flagged = [(self._keys.get(key, key) if sign else key) + sign + value for key, sign, value in parts]
        return self.parse_intermixed_args(flagged)

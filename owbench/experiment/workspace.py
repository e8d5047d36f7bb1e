"""What the jobs of one process share: the data in memory, the cache, and the digests of the code."""

import copy
from contextlib import chdir
from pathlib import Path

from owbench.config.config import Config
from owbench.datasets import Dataset
from owbench.experiment.cache import StageCache
from owbench.experiment.identity import Code, digest
from owbench.results.records import Records


class Workspace:
    """Keeps one data set in memory at a time, with the stages that were fitted on it.

    `command` is an id that all of a command's processes have in common. Paths are relative to `folder`,
    even while Hydra has moved a job to another one.
    """

    def __init__(self, command: str, folder: Path) -> None:
        self.command, self.folder, self.code = command, folder, Code()
        self._data: dict[str, Dataset] = {}
        self._caches: dict[tuple[Path, float, bool], StageCache] = {}

    def data_key(self, config: Config) -> str:
        """Give a key that is equal for the configs that read the same data."""
        is_seeded = "random_state" in config.dataset.component.defaults
        return digest(config.dataset.node, is_seeded and config.seed)

    def data(self, config: Config) -> Dataset:
        """Read a config's data set. Only the latest is kept, so jobs are best ordered by data set."""
        if (key := self.data_key(config)) not in self._data:
            self.release()
            with chdir(self.folder):
                data = config.dataset.build(config.seed)
            if not isinstance(data, Dataset):
                name = config.dataset.name
                raise ValueError(f"dataset={name} must give an owbench.datasets.Dataset; got {type(data)}.")
            if data.name == Dataset.name and config.dataset.name != "memory":
                object.__setattr__(data := copy.copy(data), "name", config.dataset.name)
            self._data[key] = data
        return self._data[key]

    def records(self, config: Config) -> Records:
        """Give a config's output folder."""
        return Records(self.folder / Path(config.output_dir).expanduser())

    def cache(self, config: Config) -> StageCache:
        """Give the cache in a config's output folder."""
        if (key := (self.records(config).cache, config.cache_gb * 1e9, config.force)) not in self._caches:
            self._close_cache()
            self._caches[key] = StageCache(key[0], key[1], self.command, config.force)
        return self._caches[key]

    def release(self) -> None:
        """Free the memory of the data and of its stages."""
        self._data.clear()
        self._close_cache()

    def _close_cache(self) -> None:
        while self._caches:
            self._caches.popitem()[1].trim()

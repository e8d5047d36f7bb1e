"""Turns fitted estimators into JSON and named arrays, and back."""

import dataclasses
import io
import re
import zipfile
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from owbench.discovery import is_built_in
from owbench.model.archive import foreign
from owbench.model.archive.classes import (
    Classes,
    full_name,
    is_own,
    split_attributes,
    state_id,
    state_version,
)


class Writer:
    """Describes values as JSON, and collects the files that the descriptions refer to.

    Attributes
    ----------
    files : dict of str to bytes
        The members for the zip file: ``.npy`` arrays, and ``.skops`` archives of other libraries' objects.
    packages : set of str
        The other libraries.
    """

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.packages: set[str] = set()
        # An array that is held twice is stored once. Keeping it here stops its id from being reused.
        self._arrays: dict[int, tuple[Any, str]] = {}

    def describe(self, value: Any, place: str) -> Any:
        """Return the JSON for a value. `place`, such as ``classifier/frames_``, names its files."""
        cls = type(value)
        if value is None or cls in (bool, int, float, str):
            return value
        if cls is list:
            return [self.describe(item, f"{place}/{index}") for index, item in enumerate(value)]
        if cls is tuple:
            return {"tuple": self.describe(list(value), place)}
        if cls is dict:
            pairs = value.items()
            return {"dict": [[self.describe(k, place), self.describe(v, f"{place}/{k}")] for k, v in pairs]}
        if cls is np.ndarray and value.dtype == object:
            return {"objects": self.describe(list(value.flat), place), "shape": value.shape}
        if cls is np.ndarray or isinstance(value, np.generic):
            return {"array" if cls is np.ndarray else "scalar": self._add_array(value, place)}
        if cls is Pipeline:
            return {
                "pipeline": [[name, self.describe(step, f"{place}/{name}")] for name, step in value.steps]
            }
        if is_own(cls):
            return self._describe_object(value, place)
        if is_built_in(cls):
            raise TypeError(f"{place} is a {full_name(cls)}, which is neither an estimator nor a dataclass")
        content, inner = foreign.dump(value)
        self.packages |= foreign.packages(content)
        return {"skops": self._add(f"{place}.skops", content), "type": full_name(cls), "inner": inner}

    def _describe_object(self, value: Any, place: str) -> dict[str, Any]:
        cls = type(value)
        if isinstance(value, BaseEstimator):
            attributes = value.__getstate__()
        elif isinstance(value, tuple):
            attributes = value._asdict()  # type: ignore[attr-defined]
        else:
            attributes = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        parameters, state = (
            {name: self.describe(item, f"{place}/{name}") for name, item in part.items()}
            for part in split_attributes(cls, attributes)
        )
        identity = {"id": state_id(cls), "module": cls.__module__, "version": state_version(cls)}
        return identity | {"parameters": parameters, "state": state}

    def _add_array(self, array: Any, place: str) -> str:
        if id(array) not in self._arrays:
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            self._arrays[id(array)] = array, self._add(f"{place}.npy", buffer.getvalue())
        return self._arrays[id(array)][1]

    def _add(self, name: str, content: bytes) -> str:
        # Keys of dictionaries can be users' labels, which must not become paths.
        name = re.sub(r"[^\w/.]|\.(?!\w+$)", "_", name, flags=re.ASCII)[-200:].lstrip("/")
        if name in self.files:
            name = f"{len(self.files)}/{name}"
        self.files[name] = content
        return name


@dataclasses.dataclass(frozen=True)
class Reader:
    """Builds values from what a `Writer` wrote.

    Parameters
    ----------
    archive : zipfile.ZipFile
        Holds the writer's files.
    classes : Classes
        Decides which classes may be built.
    """

    archive: zipfile.ZipFile
    classes: Classes

    def build(self, description: Any) -> Any:
        """Return the value that `Writer.describe` described."""
        match description:
            case None | bool() | int() | float() | str():
                return description
            case list():
                return [self.build(item) for item in description]
            case {"tuple": items}:
                return tuple(self.build(items))
            case {"dict": pairs}:
                return dict(self.build(pairs))
            case {"objects": items, "shape": shape}:
                return np.fromiter(self.build(items), object).reshape(shape)
            case {"array": name}:
                with self.archive.open(name) as file:
                    return np.lib.format.read_array(file, allow_pickle=False)
            case {"scalar": name}:
                return self.build({"array": name})[()]
            case {"pipeline": steps}:
                return Pipeline([(name, self.build(step)) for name, step in steps])
            case {"skops": name, "inner": inner}:
                return foreign.load(self.archive.read(name), inner, self.classes)
            case {"id": identifier, "module": module, "version": version}:
                cls = self.classes.find(module, identifier)
                parameters, state = (
                    {name: self.build(item) for name, item in description[part].items()}
                    for part in ("parameters", "state")
                )
                return self.classes.rebuild(cls, version, parameters, state)
        raise ValueError(f"unknown entry {str(description)[:60]}")

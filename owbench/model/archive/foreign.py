"""Other libraries' objects, which skops stores. A model of format 1 is one such archive."""

import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from sklearn.exceptions import InconsistentVersionWarning

from owbench.model.archive.classes import (
    Classes,
    full_name,
    is_own,
    split_attributes,
    state_id,
    state_version,
)

SCHEMA = "schema.json"


def dump(value: Any) -> tuple[bytes, dict[str, Any]]:
    """Return a skops archive, and the id and state version of each of owbench's classes inside it."""
    import skops.io

    own = {type(item) for item in _objects(value, set()) if is_own(type(item))}
    return skops.io.dumps(value), {full_name(cls): [state_id(cls), state_version(cls)] for cls in own}


def load(content: bytes, inner: dict[str, Any], classes: Classes) -> Any:
    """Open a skops archive. `inner` comes from `dump`; classes that it lacks have state version 1."""
    import skops.io

    schema, versions = _schema(content), {}
    for node in _nodes(schema):
        module, name = node["__module__"], node["__class__"]
        is_ours = module.startswith("owbench.") or f"{module}.{name}" in inner
        if is_ours and node["__loader__"] in ("ObjectNode", "TupleNode", "TypeNode"):
            identifier, version = inner.get(f"{module}.{name}", (name, 1))
            cls = classes.find(module, identifier)
            node["__module__"], node["__class__"] = cls.__module__, cls.__name__
            versions[full_name(cls)] = version
    content = _with_schema(content, schema)
    needed = skops.io.get_untrusted_types(data=content)
    classes.check_trusted(name for name in needed if name not in versions)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)  # The model warns once for all its parts.
        value = skops.io.loads(content, trusted=needed)
    # skops bypasses constructors, so each of our objects is built again, and replaced in place.
    for item in list(_objects(value, set())):
        if is_own(cls := type(item)):
            version = versions.get(full_name(cls), 1)
            item.__dict__ = vars(classes.rebuild(cls, version, *split_attributes(cls, vars(item))))
    return value


def packages(content: bytes) -> set[str]:
    """Return the top-level packages whose estimators and other objects an archive holds."""
    nodes = [node for node in _nodes(_schema(content)) if node["__loader__"] == "ObjectNode"]
    return {node["__module__"].partition(".")[0] for node in nodes if node["__class__"] != "Pipeline"}


def scikit_learn_version(content: bytes) -> str:
    """Return the version that scikit-learn recorded in the outermost estimator of an archive."""
    return json.loads(_schema(content)["content"]["content"]["_sklearn_version"]["content"])


def _schema(content: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return json.loads(archive.read(SCHEMA))


def _with_schema(content: bytes, schema: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name, json.dumps(schema) if name == SCHEMA else old.read(name))
    return buffer.getvalue()


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    if isinstance(schema, dict):
        if isinstance(schema.get("__loader__"), str) and isinstance(schema.get("__module__"), str):
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list):
        for child in schema:
            yield from _nodes(child)


def _objects(value: Any, seen: set[int]) -> Iterator[Any]:
    """Yield every object with attributes that `value` holds, the innermost first."""
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    attributes = getattr(value, "__dict__", None)
    for child in [*children, *(attributes or {}).values()]:
        yield from _objects(child, seen)
    if attributes is not None:
        yield value

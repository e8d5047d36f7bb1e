"""The zip file of a saved model: its header, its format versions, and what to say if it does not open."""

import io
import json
import sys
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from sklearn.pipeline import Pipeline

from owbench import __version__
from owbench.model.archive import foreign
from owbench.model.archive.classes import Classes, UnusableModelError
from owbench.model.archive.values import Reader, Writer

FORMAT_VERSION = 3
HEADER = "owbench.json"
ALWAYS_RECORDED = ("numpy", "scipy", "sklearn", "skops")
DISTRIBUTIONS = {"sklearn": "scikit-learn"}


def write_archive(header: dict[str, Any], contents: dict[str, Any]) -> bytes:
    """Return a zip file with plain facts in its header, and with the named estimators and arrays.

    Raises ValueError if something cannot be stored, or would not load again.
    """
    writer, buffer = Writer(), io.BytesIO()
    try:
        described = {name: writer.describe(value, name) for name, value in contents.items()}
        others = sorted(_distribution(name) for name in writer.packages if _is_library(name))
        recorded = [*map(_distribution, ALWAYS_RECORDED), *others]
        header = {"format_version": FORMAT_VERSION, "owbench": __version__} | header
        header |= {
            "versions": {"python": python_version()} | {name: _installed(name) for name in recorded},
            "libraries": others,
            "contents": described,
            "checksums": {name: zlib.crc32(content) for name, content in writer.files.items()},
        }
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in writer.files.items():
                archive.writestr(name, content)
        # skops writes some things that it cannot read, such as a lambda. Now is the time to find out.
        _read_contents(
            buffer.getvalue(), json.loads(json.dumps(header, default=str)), classes := Classes(["*"])
        )
        with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(HEADER, json.dumps(header | {"modules": sorted(classes.modules)}, default=str))
    except Exception as error:  # Plugins and other libraries raise errors of their own.
        raise ValueError(f"The model cannot be saved: {type(error).__name__}: {error}") from error
    return buffer.getvalue()


def read_archive(path: str | Path, trusted: Iterable[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the header and the contents of a file of any format, or raise a ValueError that says why not."""
    content = Path(path).read_bytes()
    try:
        header = read_header(io.BytesIO(content))
        if header["format_version"] == 1:
            header["versions"] = {"scikit-learn": foreign.scikit_learn_version(content)}
            header["libraries"] = ["scikit-learn"] if "sklearn" in foreign.packages(content) else []
        is_newer = header["format_version"] > FORMAT_VERSION
        changes = [] if is_newer else _changed_libraries(header)
    except Exception as error:  # zipfile, zlib and json each have errors of their own.
        raise _damaged(path, error) from None
    if is_newer:
        raise ValueError(
            f"{path} comes from a newer owbench ({header.get('owbench')}), in format "
            f"{header['format_version']}; this one reads up to format {FORMAT_VERSION}. Upgrade owbench."
        )
    other_versions = f"{path} was saved with {', and with '.join(changes)}."
    remedy = "Install the version that saved it, or train the model again."
    try:
        contents = _read_contents(content, header, Classes(trusted))
    except UnusableModelError as error:
        raise ValueError(f"{other_versions} It {error}" if changes else f"{path} {error}") from None
    except Exception as error:
        if changes:
            raise ValueError(f"{other_versions} It does not load here ({error}). {remedy}") from None
        raise _damaged(path, error) from None
    if changes:
        warnings.warn(f"{other_versions} It may fail, or predict differently. {remedy}", stacklevel=3)
    return header, contents


def read_header(source: Path | io.BytesIO) -> dict[str, Any]:
    """Return a file's header, after checking the checksum of every member."""
    with zipfile.ZipFile(source) as archive:
        if (name := archive.testzip()) is not None:
            raise ValueError(f"{name} has a wrong checksum")
        return json.loads(archive.read(HEADER))


def intact_header(path: Path) -> dict[str, Any] | None:
    """Return the header of a file that is complete and unchanged, or else None. This builds no estimator."""
    try:
        header = read_header(path)
        with zipfile.ZipFile(path) as archive:
            found = {member.filename: member.CRC for member in archive.infolist()}
        if header["format_version"] == 1:
            return header if foreign.SCHEMA in found else None
        return header if header["checksums"].items() <= found.items() else None
    except Exception:  # zipfile, zlib and json each have errors of their own.
        return None


def _read_contents(content: bytes, header: dict[str, Any], classes: Classes) -> dict[str, Any]:
    if header["format_version"] == 1:
        steps = foreign.load(content, {}, classes).steps
        return {"pipeline": Pipeline(steps)}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        reader = Reader(archive, classes)
        return {name: reader.build(description) for name, description in header["contents"].items()}


def _changed_libraries(header: dict[str, Any]) -> list[str]:
    """Describe the libraries whose own objects are in the file, and whose version is now another."""
    versions = {name: (header["versions"][name], _installed(name)) for name in header["libraries"]}
    return [
        f"{name} {saved} ({installed or 'none'} is installed)"
        for name, (saved, installed) in versions.items()
        if saved != installed
    ]


def _is_library(package: str) -> bool:
    is_other = package != "owbench" and package not in sys.stdlib_module_names
    return is_other and _installed(_distribution(package)) is not None


def _distribution(package: str) -> str:
    return DISTRIBUTIONS.get(package, package)


def _installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _damaged(path: str | Path, error: Exception) -> ValueError:
    return ValueError(f"{path} is cut off, damaged, or not a model saved by owbench ({error}).")

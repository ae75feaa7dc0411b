"""A profile's `datasets` to named sources: the catalogue's, OpenML's, and files and folders."""

import hashlib
import os
import re
from pathlib import Path

from boostbench.data import catalogue, limits
from boostbench.data.catalogue import Embedding, Source
from boostbench.data.formats import image_folders
from boostbench.data.own import Own, Reading
from boostbench.errors import UserError
from boostbench.files import digest, hash_file, workspace
from boostzoo.frozen import weights
from boostzoo.frozen.backbone import DEFAULT


def resolve(entries: list[Own]) -> dict[str, Source]:
    sources: dict[str, Source] = {}
    paths = [_located(own.path).resolve() for own in entries]
    unnamed = {path for path, own in zip(paths, entries, strict=True) if not own.name}
    for own, path in zip(entries, paths, strict=True):
        try:
            found = _embedded(own, _default_name(path, unnamed - {path}))
        except ValueError as error:
            raise UserError(error) from None
        if own.checked:
            found = {name: _with_checked(source, own.checked) for name, source in found.items()}
        for name, source in found.items():
            if sources.setdefault(name, source) != source:
                raise UserError(
                    f"Two data sets are called {name}. Rename one of the files or, in params.yaml, "
                    "give one of the entries a `name`."
                )
    return sources


def _default_name(path: Path, others: set[Path]) -> str:
    """A file's name, with as many of its folders as it takes to tell it from the others."""
    parts, depth = path.parts, 1
    while any(other.parts[-depth:] == parts[-depth:] for other in others):
        depth += 1
    # Names go into file names, tables and spreadsheets, so they keep only harmless characters.
    return re.sub(r"[^\w.-]+", "-", "-".join(parts[-depth:])).lstrip("_.-") or "data"


def _embedded(own: Own, default_name: str) -> dict[str, Source]:
    """The entry's sources, with its backbone. A user's folder of images has one by default."""
    is_listed = not catalogue.paths().keys().isdisjoint([own.path, own.name])
    by_default = "default" if _located(own.path).is_dir() and not is_listed else "none"
    if (backbone := own.embed or by_default) == "none":
        return _sources(own.model_copy(update={"embed": None}), default_name)
    backbone, stamp = DEFAULT if backbone == "default" else backbone, ""
    if not backbone.startswith(weights.LIBRARIES):
        folder = _located(backbone)
        backbone, stamp = str(folder), weights.hash_of(weights.in_folder(folder))
    embed = Embedding(backbone=backbone, size=own.size, stamp=stamp)
    found = _sources(own.model_copy(update={"embed": None, "size": None}), default_name)
    return {name: source.model_copy(update={"embed": embed}) for name, source in found.items()}


def _sources(own: Own, default_name: str) -> dict[str, Source]:
    options = own.model_dump(include=set(Reading.model_fields), exclude_defaults=True)
    if own.path.startswith("openml"):
        from boostbench.data import open_ml

        if open_ml.NAME.fullmatch(own.path):
            found = open_ml.sources(own.path, options)
            return {own.name or own.path: found[own.path]} if own.path in found else found
    listed, path = catalogue.paths(), _located(own.path)
    if own.name in listed and (entry := catalogue.entry(own.name)).path:
        return {own.name: _local(entry, own, options)}
    if own.path.partition(":")[0] in listed or not (
        path.exists() or re.search(r"[./\\$]", own.path)
    ):
        names = catalogue.expand([own.path])
        if (entry := catalogue.entry(names[0])).path:
            return {own.path: _local(entry, own.model_copy(update={"path": entry.path}), options)}
        if given := [*options, *own.model_dump(include={"test"}, exclude_none=True)]:
            raise UserError(f"{own.path} is in the catalogue, so it takes no {given[0]}.")
        if own.name and entry.numbered:
            raise UserError(f"{own.path} is known by its number, so it takes no name.")
        return dict.fromkeys([own.name] if own.name else names, entry)
    source = _local(Source(about="", credit="", reader="file"), own, options)
    return {own.name or default_name: source}


def _with_checked(source: Source, given: str) -> Source:
    if not (path := _located(given)).is_file():
        raise UserError(f"There is no file {given}.")
    return source.model_copy(update={"checked": path, "checked_stamp": hash_file(path)})


def _located(path: str) -> Path:
    given = Path(os.path.expandvars(path)).expanduser()
    return given.absolute() if given.exists() else workspace() / given


def _local(entry: Source, own: Own, options: dict[str, object]) -> Source:
    """The source with its paths, and a stamp that changes with their content."""
    given = [own.path, *filter(None, [own.test])]
    paths = list(map(_located, given))
    for text, path in zip(given, paths, strict=True):
        if not path.exists():
            unset = "$" in os.path.expandvars(text)
            said = f"{text} is not set." if unset else f"There is no {os.path.expandvars(text)}."
            raise UserError(f"{said} {entry.how_to_get}".strip())
    if paths[0].is_dir():
        paths = image_folders.places(paths[0], paths[1] if own.test else None)
        files = (file for place in paths for file in image_folders.files(place))
        stamp = [(str(file), (about := file.stat()).st_size, about.st_mtime_ns) for file in files]
        reader = "images"
    else:
        reader, stamp = "file", []
        for path in paths:
            limits.within(path.stat().st_size, limits.MAX_BYTES, f"bytes in {path.name}")
            with path.open("rb") as file:
                stamp.append((hashlib.file_digest(file, "sha256").hexdigest(), 0, 0))
    found = {"reader": reader, "local": paths, "stamp": digest(stamp)}
    return entry.model_copy(update=found | {"options": entry.options | options})

"""How the engine's kernels are compiled, cached and given threads."""

import ast
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

from boostzoo.runtime.source import hash_source

CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("boostzoo"))
_PACKAGES = Path(__file__).parents[2]
_config: Any = numba.config


@cache
def _can_cache() -> bool:
    try:
        CACHE.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=CACHE).close()
    except OSError:
        return False
    return True


@cache
def _read(path: Path) -> tuple[str, list[Path]]:
    """A module's hash, and the modules of this package that it imports from."""
    names = [
        name
        for line in ast.parse(path.read_bytes()).body
        if isinstance(line, ast.ImportFrom) and line.module and line.module.startswith("boostzoo")
        for name in (line.module, *(f"{line.module}.{alias.name}" for alias in line.names))
    ]
    paths = {_PACKAGES / f"{name.replace('.', '/')}.py" for name in names}
    return hash_source([path]), [path for path in paths if path.is_file()]


@cache
def cache_folder(path: Path) -> Path:
    """Where the kernels of one file are kept.

    numba notices an edit only in a kernel's own file, not in the kernels and constants that it
    imports. A folder for each version of all of those keeps stale machine code from ever running.
    """
    paths = [path]
    for known in paths:
        paths.extend(set(_read(known)[1]) - set(paths))
    hashes = " ".join(sorted(_read(known)[0] for known in paths))
    return CACHE / hashlib.sha256(hashes.encode()).hexdigest()[:16]


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that only Python calls, on first use, and keep the result on disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        compile_it: Any = partial(numba.njit, nogil=True, error_model="numpy", **options)
        if not _can_cache():
            return compile_it(function)
        # numba's index does not tell two compilations of one function apart by their options.
        folder = cache_folder(Path(function.__code__.co_filename)) / "-".join(["code", *options])
        usual, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
        try:
            compiled = compile_it(function, cache=True)
        finally:
            _config.CACHE_DIR = usual
        compiled.compile = partial(_compile_in_turn, compiled)
        return compiled

    return decorate


@global_compiler_lock
def _compile_in_turn(compiled: Any, signature: Any) -> Any:
    """Processes that store two signatures at once could leave one with the other's code.

    numba has no public way to prevent that, so its version is bounded and this is tested.
    """
    compiled.targetctx.refresh()  # the slow part of loading, which need not wait its turn
    with FileLock(Path(compiled.stats.cache_path, f"{compiled.__name__}.lock")):
        return type(compiled).compile(compiled, signature)


class _Announcer(event.Listener):
    """Says why a first fit is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("boostzoo.")
        if ours and not self.said:
            self.said = True
            later = "Later fits will reuse it."
            if not _can_cache():
                later = f"{CACHE} is not writable: to keep it, set NUMBA_CACHE_DIR to a folder."
            print(f"Compiling the tree engine. {later}", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


class _Effort(event.Listener):
    """numba optimises a function anew within every caller, which is most of a first fit's time.

    So one that is marked `glue`, having no hot loop of its own, gets a light pass only.
    """

    def __init__(self) -> None:
        self.outer_levels: list[Any] = []

    def on_start(self, started: Any) -> None:
        self.outer_levels.append(_config.OPT)
        usual, is_glue = self.outer_levels[0], started.data["dispatcher"].py_func in _glue
        _config.OPT = type(usual)(min(usual, 1)) if is_glue else usual

    def on_end(self, ended: Any) -> None:
        _config.OPT = self.outer_levels.pop()


def glue(function: Callable[..., Any]) -> Callable[..., Any]:
    _glue.add(function)
    return function


_glue: set[Callable[..., Any]] = set()
event.register("numba:compile", _Announcer())
event.register("numba:compile", _Effort())

# For functions that only kernels call. They allocate nothing, so they can skip reference
# counting, which would cost more than their work.
_INNER: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
inner: Any = numba.njit(error_model="numpy", **_INNER)
_UNWRAPPED: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
allocating: Any = numba.njit(error_model="numpy", **_UNWRAPPED)
# Never cached by itself: a kernel built on a cached copy forgets to start the threads, and crashes.
inner_parallel: Any = numba.njit(error_model="numpy", parallel=True, **_UNWRAPPED)


def inlined(function: Callable[..., Any]) -> Any:
    """As `inner`, but it becomes part of its caller, and is optimised there."""
    return numba.njit(error_model="numpy", forceinline=True, **_INNER)(glue(function))


# numba's thread pool aborts if it is entered twice at once, or again after a fork.
_pool, _used = threading.Lock(), threading.Event()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _used.is_set() and _pool.acquire(blocking=False))


@contextmanager
def thread_pool(threads: int) -> Iterator[bool]:
    """Yield whether the caller may run parallel loops, which then use `threads` threads."""
    _used.set()
    if not _pool.acquire(blocking=False):
        yield False
        return
    before = numba.get_num_threads()
    try:
        numba.set_num_threads(min(threads, _config.NUMBA_NUM_THREADS))
        yield True
    finally:
        numba.set_num_threads(before)
        _pool.release()


_VALUES_A_PART = 16_384
_MOST_PARTS = 64


def count_parts(n_values: int) -> int:
    """How to cut up a pass. Threads have no say, so partial sums add up alike on any number."""
    wanted = 1 << (n_values // _VALUES_A_PART // 2).bit_length()
    return min(wanted, _MOST_PARTS)


@inlined
def part_of(n_rows: int, part: int, n_parts: int) -> slice:
    part, n_parts = numba.int64(part), numba.int64(n_parts)  # type: ignore[assignment]
    return slice(n_rows * part // n_parts, n_rows * (part + 1) // n_parts)


class RowPass:
    """A kernel with a `prange` over parts of the rows, whose number is its first argument.

    Call it with a number of threads before that. The threaded form is compiled only if needed.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.alone, self.together = kernel()(function), kernel(parallel=True)(function)

    def __call__(self, threads: int, n_parts: int, *arguments: Any) -> Any:
        if threads > 1 and n_parts > 1:
            with thread_pool(threads) as free:
                if free:
                    return self.together(n_parts, *arguments)
        return self.alone(n_parts, *arguments)

"""How the engine's kernels are compiled, cached and given threads."""

import hashlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_path

# numba notices an edit only in a kernel's own file, not in the kernels that it calls. A folder
# per version of the engine keeps stale machine code from ever running.
_FILES = [
    path
    for pattern in ("runtime/compiled.py", "trees/*.py", "trees/cpu/*.py", "boosters/*/views.py")
    for path in sorted(Path(__file__).parents[1].glob(pattern))
]
_SOURCE = b"".join(path.read_bytes() for path in _FILES)
_CACHE = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("boostzoo"))
_CACHE /= hashlib.sha256(_SOURCE).hexdigest()[:16]


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that only Python calls, on first use, and keep the result on disk."""

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        usual, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE)
        try:
            compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            config.CACHE_DIR = usual
        compiled.compile = partial(_compile_in_turn, compiled)
        return compiled

    return decorate


@global_compiler_lock
def _compile_in_turn(compiled: Any, signature: Any) -> Any:
    """Processes that store two signatures at once could leave one with the other's code."""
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
            print("Compiling the tree engine. Later fits will reuse it.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

# For functions that only kernels call. They allocate nothing, so they can skip reference
# counting, which would cost more than their work.
_INNER: Any = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
inner: Any = numba.njit(error_model="numpy", **_INNER)
inlined: Any = numba.njit(error_model="numpy", forceinline=True, **_INNER)
# Never cached by itself: a kernel built on a cached copy forgets to start the threads, and crashes.
inner_parallel: Any = numba.njit(error_model="numpy", parallel=True)

# numba's thread pool aborts if it is entered twice at once, or again after a fork.
_pool, _used = threading.Lock(), threading.Event()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _used.is_set() and _pool.acquire(blocking=False))


@contextmanager
def thread_pool(threads: int) -> Iterator[bool]:
    """Yield whether the caller may run parallel loops, which then use `threads` threads."""
    _used.set()
    if threads == 1 or not _pool.acquire(blocking=False):
        yield False
        return
    before = numba.get_num_threads()
    try:
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        yield True
    finally:
        numba.set_num_threads(before)
        _pool.release()

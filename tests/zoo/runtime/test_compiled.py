"""The cache of compiled code, which processes share and may leave half filled."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import boostzoo
from boostzoo import SAMME
from boostzoo.runtime import compiled

FIT = "import boostzoo; print(boostzoo.SAMME(n_jobs=1).fit([[0], [1]], [0, 1]).predict([[1]]))"

# The pause holds open the moment between reading the cache's index and writing it.
DOUBLE = """
import sys, time
from numba.core.caching import IndexDataCacheFile
from boostzoo.runtime.compiled import kernel

save = IndexDataCacheFile._save_index
IndexDataCacheFile._save_index = lambda *given: (time.sleep(2), save(*given))

@kernel()
def double(x):
    return 2 * x

print(flush=True)
input()
print([double(eval(x)) for x in sys.argv[1:]], sum(double.stats.cache_hits.values()))
"""


def python(cache, *words):
    env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *words], env=env, text=True, **pipes)


def test_a_cache_that_was_left_half_filled_works_once_it_is_completed(tmp_path):
    SAMME().fit([[0], [1]], [0, 1])
    unfinished = shutil.ignore_patterns("descent.add_trees*", "*.tmp.*")
    for folder in set(map(compiled.cache_folder, Path(boostzoo.__file__).parent.rglob("*.py"))):
        if folder.exists():
            shutil.copytree(folder, tmp_path / folder.name, ignore=unfinished)
    for _ in ("compiles the rest", "loads it"):
        assert python(tmp_path, "-c", FIT).communicate()[0] == "[1]\n"


def test_processes_that_compile_for_different_types_at_once_each_keep_their_code(tmp_path):
    (script := tmp_path / "double.py").write_text(DOUBLE)
    both = [python(tmp_path, script, number) for number in ("2", "1.5")]
    for process in both:
        process.stdout.readline()
    for process in both:
        print(file=process.stdin, flush=True)
    assert [process.communicate()[0] for process in both] == ["[4] 0\n", "[3.0] 0\n"]
    assert python(tmp_path, script, "2", "1.5").communicate("\n")[0] == "\n[4, 3.0] 2\n"


def test_kernels_run_where_the_cache_cannot_be_written(tmp_path):
    (script := tmp_path / "double.py").write_text(DOUBLE)
    assert python(script / "cache", script, "2").communicate("\n")[0] == "\n[4] 0\n"
    assert list(tmp_path.iterdir()) == [script]


def test_a_kernels_folder_follows_the_files_that_it_imports_and_no_others(tmp_path, monkeypatch):
    package = shutil.copytree(Path(boostzoo.__file__).parent, tmp_path / "boostzoo")
    monkeypatch.setattr(compiled, "_PACKAGES", tmp_path)

    def folder_after_editing(name):
        with (package / name).open("a") as file:
            file.write("EDITED = True\n")
        compiled._read.cache_clear()
        return compiled.cache_folder.__wrapped__(package / "trees/cpu/growing.py")

    first = folder_after_editing("trees/cpu/passes.py")
    assert folder_after_editing("boosters/samme.py") == first
    edited = ["trees/cpu/lanes.py", "trees/criteria.py", "trees/nodes.py", "runtime/compiled.py"]
    assert len({first, *map(folder_after_editing, edited)}) == 5

"""Run walk-through.md, and write its output and its pictures again. It needs Chromium.

    python docs/walk_through.py

A `text` block holds what the block before it printed.
"""

import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any

PAGE = Path(__file__).absolute().with_name("walk-through.md")
PICTURES = {"report": "study/report.html", "audit": "audit/audit.html"}
_WINDOW = {"width": 1000, "height": 800}
_BLOCK = re.compile(r"```(\w+)\n(.*?)```", re.DOTALL)
_HOW_IT_WAS_READ = re.compile(r"\A.* classes\.\n(  .*\n)*\n")


def follow(command: Callable[[str], str], names: dict[str, Any]) -> str:
    """Run the page in the working folder, with its variables in `names`. Gives its new text."""
    printed = ""

    def step(block: re.Match[str]) -> str:
        nonlocal printed
        language, text = block.groups()
        if language == "text":
            return f"```text\n{_HOW_IT_WAS_READ.sub('', printed)}```"
        if language == "sh":
            printed = command(text.removeprefix("boostbench "))
        else:
            with redirect_stdout(io.StringIO()) as output:
                exec(text, names)
            printed = output.getvalue()
        return block[0]

    return _BLOCK.sub(step, PAGE.read_text("utf-8"))


def _in_a_process(line: str) -> str:
    words = [sys.executable, "-m", "boostbench", *shlex.split(line)]
    return subprocess.check_output(words, text=True)


def _take_pictures() -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport=_WINDOW, offline=True)
        for name, path in PICTURES.items():
            tab.goto(Path(path).absolute().as_uri())
            tab.screenshot(path=PAGE.parent / f"images/walk-through-{name}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        PAGE.write_text(follow(_in_a_process, {}), "utf-8")
        _take_pictures()

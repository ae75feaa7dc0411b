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
PICTURES = {"study/report.html": 695, "audit/audit.html": 590}  # with their heights, in pixels
_WIDTH = 950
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
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        tab = browser.new_page(offline=True)
        for path, height in PICTURES.items():
            tab.set_viewport_size({"width": _WIDTH, "height": height})
            tab.goto(Path(path).absolute().as_uri())
            tab.screenshot(path=PAGE.parent / f"images/walk-through-{Path(path).stem}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        PAGE.write_text(follow(_in_a_process, {}), "utf-8")
        _take_pictures()

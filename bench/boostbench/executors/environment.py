"""The machine and the checkout that a result comes from."""

import os
import platform
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path


@cache
def hardware(device: str) -> str:
    if device == "cuda":
        import torch

        return torch.cuda.get_device_name()
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {os.cpu_count()} cores"


def git_commit(folder: Path | None = None) -> str | None:
    if not shutil.which("git"):
        return None
    command = ["git", "rev-parse", "--verify", "HEAD"]
    asked = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return asked.stdout.strip() or None

"""One network on several devices, with a process each and torch's DistributedDataParallel.

The processes are plain commands, since a pool's workers may not use multiprocessing.
"""

import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import cloudpickle
import torch
from torch import distributed

from boostzoo.nets.trainer import Lesson, OnEpoch, Trained
from boostzoo.runtime.atomic import atomic

_POLL_SECONDS = 0.1


def train(lesson: Lesson, on_epoch: OnEpoch) -> Trained:
    world = lesson.recipe.n_devices
    if lesson.device == "cuda" and world > (found := torch.cuda.device_count()):
        raise ValueError(f"n_devices is {world}, but the number of GPUs is {found}.")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    if sys.platform == "linux":
        environment.setdefault("GLOO_SOCKET_IFNAME", "lo")  # nothing leaves this machine

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        checkpoint = lesson.checkpoint or folder / "checkpoint"
        shared = replace(lesson, threads=max(1, lesson.threads // world), checkpoint=checkpoint)
        (folder / "lesson").write_bytes(cloudpickle.dumps(shared))
        ranks = []
        for rank in range(world):
            command = [sys.executable, "-m", __name__, str(folder), str(rank)]
            log = stack.enter_context((folder / f"log{rank}").open("w"))
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, env=environment)
            ranks.append(stack.enter_context(process))  # closing its input ends it
        while any(codes := [process.poll() != 0 for process in ranks]):
            for rank, process in enumerate(ranks):
                if codes[rank] and process.returncode:
                    said = (folder / f"log{rank}").read_text().strip().rpartition("\n")[2]
                    raise RuntimeError(f"Training process {rank} of {world} failed: {said}")
            if (folder / "losses").exists():
                on_epoch(json.loads((folder / "losses").replace(folder / "read").read_bytes()))
            time.sleep(_POLL_SECONDS)
        return shared.train(on_epoch)  # the checkpoint is whole, so this only loads it


def _be_rank(folder: Path, rank: int) -> None:
    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    def tell_parent(losses: list[float]) -> None:
        if rank == 0:
            with atomic(folder / "losses") as file:
                file.write(json.dumps(losses).encode())

    threading.Thread(target=follow_parent, daemon=True).start()
    lesson: Lesson = pickle.loads((folder / "lesson").read_bytes())
    if lesson.device == "cuda":
        torch.cuda.set_device(rank)
    distributed.init_process_group(
        "nccl" if lesson.device == "cuda" else "gloo",
        (folder / "meeting").as_uri(),
        rank=rank,
        world_size=lesson.recipe.n_devices,
    )
    lesson.train(tell_parent, rank)
    distributed.destroy_process_group()


if __name__ == "__main__":
    _be_rank(Path(sys.argv[1]), int(sys.argv[2]))

"""Runs a function on several ranks. They are forked, so that verl is imported only once."""

import json
import multiprocessing
import os
import tempfile
from multiprocessing.connection import wait
from pathlib import Path


def _as_rank(function, rank, size, folder):
    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE=str(size))
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="0")
    os.environ["DIST_INIT_METHOD"] = f"{(folder / 'store').as_uri()}?rank={rank}&world_size={size}"
    (folder / str(rank)).write_text(json.dumps(function(rank)))


def run(function, size=2):
    """Each rank has the variables that torchrun would give it. When one fails, the others are ended."""
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    fork = multiprocessing.get_context("fork")
    processes = [fork.Process(target=_as_rank, args=(function, rank, size, folder)) for rank in range(size)]
    for process in processes:
        process.start()
    running = {process.sentinel: process for process in processes}
    try:
        while running:
            process = running.pop(wait(running)[0])
            process.join()
            assert process.exitcode == 0, f"rank {processes.index(process)} failed"
    finally:
        for process in running.values():
            process.kill()
    return [json.loads((folder / str(rank)).read_text()) for rank in range(size)]

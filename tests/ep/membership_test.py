"""DynamicBuffer from the installed wheel, in processes that come, go and are killed."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.real

RANK_PROGRAM = Path(__file__).with_name("dynamic_rank.py")
VARIABLES = {"OMP_NUM_THREADS": "1", "WHEELHOUSE_EP_DEVICE": "cpu", "WHEELHOUSE_EP_NIC": "lo"}


def test_a_rank_is_killed_and_new_ones_join_under_load_with_no_wrong_row(ep_python, tmp_path):
    processes = []

    def start(rank, role):
        command = [ep_python, RANK_PROGRAM, tmp_path, str(rank), role]
        processes.append(subprocess.Popen(command, env=os.environ | VARIABLES))

    try:
        for rank, role in enumerate(["first", "first", "first", "misfit"]):
            start(rank, role)
        while not (tmp_path / "under_load").exists():
            assert [process.poll() for process in processes[:3]] == [None] * 3
            time.sleep(0.05)
        processes[1].kill()
        start(1, "later")
        start(3, "later")
        assert [process.wait(timeout=400) for process in processes] == [0, -signal.SIGKILL, 0, 0, 0, 0]
    finally:
        for process in processes:
            process.kill()

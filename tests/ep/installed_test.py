"""The installed wheel, under torchrun with a gloo group."""

from pathlib import Path

import pytest
from support.ep import run_checks, torchrun

pytestmark = pytest.mark.real

RANK_PROGRAM = Path(__file__).with_name("on_each_rank.py")


@pytest.mark.parametrize(("ranks", "group_size"), [(2, 8), (4, 2)])
def test_a_layer_and_the_frameworks_call_patterns(ep_python, ranks, group_size):
    run_checks(ep_python, ranks, group_size, RANK_PROGRAM)


def test_the_self_test_names_the_provider_and_checks_both_modes(ep_python):
    arguments = ["-m", "deep_ep.selftest", "--tokens", "64", "--nvl-group-size", "1", "--rendezvous"]
    printed = torchrun(ep_python, 2, *arguments)
    assert "rank 1: group 1, lane 0" in printed
    assert "tcp;ofi_rxm on lo" in printed
    assert printed.count(": correct;") == 2

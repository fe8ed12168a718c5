"""`check` refuses a ptx_from that cannot work, at its line."""

import pytest

VERSIONS = """\
build_matrix:
  - {{arch: x86_64, cuda: 13.0.2, python: "3.12", torch: 2.11.0}}
  - {{arch: aarch64, cuda: 13.0.2, python: "3.12", torch: 2.11.0}}
components:
  demo:
    sdist: demo
    ref: "1.0"
    builder: demo
    torch_cuda_arch_list: "8.0;9.0;9.0a;10.0;12.0+PTX"
    ptx_from:
      12.0: 10.0
      {}
"""


def check(wheelhouse, text, status):
    wheelhouse.write("build_scripts/demo.sh", "")
    wheelhouse.write("versions.yaml", VERSIONS.format(text))
    return wheelhouse("check", status=status).stderr


@pytest.mark.parametrize("pair", ['"9.0": "8.0"', "9.0: 8.0", "90: 80"])
def test_a_pair_may_be_typed_in_any_way(wheelhouse, pair):
    assert check(wheelhouse, pair, 0) == ""


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ('"8.0": "9.0"', "PTX for 9.0 cannot be assembled for the older 8.0"),
        ('"9.0a": "8.0"', "9.0a has instructions of its own"),
        ('"10.0": "9.0a"', "9.0a has instructions of its own"),
        ('"8.6": "8.0"', "8.6 is not in torch_cuda_arch_list"),
        ('"9.0": "7.5"', "7.5 is not in torch_cuda_arch_list"),
        ('"9.0": "9.0"', "made from its own PTX anyway"),
        ('"9.0": ["8.0"]', "name the one GPU"),
        ('"9.0": "ampere"', "'ampere'"),
        ('"9.0": "8.0+PTX"', "more than a GPU architecture"),
        ('"120": "8.0"', "12.0 is named twice"),
    ],
)
def test_a_bad_pair_is_refused_with_its_line(wheelhouse, pair, cause):
    message = check(wheelhouse, pair, 1)
    assert "versions.yaml:12:7: ptx_from: " in message
    assert cause in message


def test_a_chain_is_refused(wheelhouse):
    assert "versions.yaml:11:7: ptx_from: 10.0 is itself made from 8.0's PTX" in check(
        wheelhouse, "10.0: 8.0", 1
    )


def test_another_archs_list_must_hold_the_pairs_too(wheelhouse):
    shorter = '9.0: 8.0\n    arch_overrides:\n      aarch64:\n        torch_cuda_arch_list: "9.0;10.0"'
    assert "which on aarch64 is 9.0;10.0" in check(wheelhouse, shorter, 1)
    assert check(wheelhouse, shorter + "\n        ptx_from: {}", 0) == ""

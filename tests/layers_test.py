import re

from support.program import ROOT

ORCHESTRATOR = ROOT / "orchestrator"
LAYERS = [
    *re.search(r"set\(layers ([^)]+)\)", (ORCHESTRATOR / "CMakeLists.txt").read_text())[1].split(),
    "cli",
]


def test_a_folder_includes_only_folders_below_it():
    sources = list(ORCHESTRATOR.rglob("*.[ch]pp"))
    upward = [
        f"{source.relative_to(ROOT)} includes {used}/"
        for source in sources
        for used in re.findall(r'^#include "(\w+)/', source.read_text(), re.MULTILINE)
        if LAYERS.index(used) > LAYERS.index(source.relative_to(ORCHESTRATOR).parts[0])
    ]
    assert sources
    assert upward == []


def test_no_two_headers_define_a_type_of_one_name():
    # The linker would silently mix their members.
    definition = re.compile(r"^(?:struct|class|enum class) (\w+)[^;\n]*\{", re.MULTILINE)
    names = [
        name
        for header in ORCHESTRATOR.rglob("*.hpp")
        for name in definition.findall(header.read_text())
    ]
    assert [name for name in names if names.count(name) > 1] == []


def test_the_back_ends_share_only_the_core_and_the_fabric():
    below = {"core": set(), "fabric": {"core"}, "cpu": {"core", "fabric"}, "cuda": {"core", "fabric"}}
    for folder, expected in below.items():
        text = "".join(path.read_text() for path in (ROOT / "kernels" / folder).rglob("*.*"))
        assert set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE)) - {folder} == expected

import re

from support.program import ROOT

ORCHESTRATOR = ROOT / "orchestrator"
ARCHITECTURE = (ROOT / "docs/development/architecture.md").read_text()
# Lowest first, and the page has them from the top down.
LAYERS = re.findall(r"^\| `(\w+)/` \|", ARCHITECTURE, re.MULTILINE)[::-1]


def test_the_folders_are_those_of_the_architecture_page_and_of_the_build():
    built = re.search(r"set\(layers ([^)]+)\)", (ORCHESTRATOR / "CMakeLists.txt").read_text())[1].split()
    assert [*built, "cli"] == LAYERS
    assert {folder.name for folder in ORCHESTRATOR.iterdir() if folder.is_dir()} == set(LAYERS)


def test_only_compat_names_verl_wheelhouse_or_a_package():
    packages = [recipe.name.replace("-", ".?") for recipe in (ROOT / "recipes").iterdir()]
    names = re.compile("|".join([r"(?<!o)verl", "BYTED", "NVTE", "flash.?att", *packages]), re.IGNORECASE)
    sources = [path for path in ORCHESTRATOR.rglob("*.[ch]pp") if names.search(path.read_text())]
    assert {path.parent.name for path in sources} == {"compat"}


def test_the_planner_does_no_input_or_output():
    text = "".join(path.read_text() for path in (ORCHESTRATOR / "plan").iterdir())
    assert set(re.findall(r'^#include "((?:os|net)/\w+)', text, re.MULTILINE)) <= {"os/text", "os/quoting"}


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
        name for header in ORCHESTRATOR.rglob("*.hpp") for name in definition.findall(header.read_text())
    ]
    assert [name for name in names if names.count(name) > 1] == []


def test_the_back_ends_share_only_the_core_and_the_fabric():
    below = {"core": set(), "fabric": {"core"}, "cpu": {"core", "fabric"}, "cuda": {"core", "fabric"}}
    for folder, expected in below.items():
        text = "".join(path.read_text() for path in (ROOT / "kernels" / folder).rglob("*.*"))
        assert set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE)) - {folder} == expected

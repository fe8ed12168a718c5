"""Every link of the manual, and every page that the program names, leads somewhere."""

import re
import subprocess
from urllib.parse import unquote

from support.program import ROOT

TRACKED = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
FILES = [ROOT / name for name in TRACKED.splitlines() if (ROOT / name).is_file()]
PAGES = [file for file in FILES if file.suffix == ".md"]


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(page):
    links = re.findall(r"\]\(([^)\s]+)\)", prose_of(page))
    return [link for link in links if "://" not in link]


def target_of(link, start):
    return (start.parent / unquote(link.partition("#")[0]) if link[0] != "#" else start).resolve()


def leads_somewhere(link, start=ROOT / "README.md"):
    target, anchor = target_of(link, start), link.partition("#")[2]
    return target.exists() and target.is_relative_to(ROOT) and (not anchor or anchor in anchors_of(target))


def test_the_check_tells_a_dead_link_from_a_live_one():
    assert leads_somewhere("docs/concepts.md#gpu-lists")
    assert not any(map(leads_somewhere, ["docs/concepts.md#gpu-list", "docs/concept.md", "#no-such-heading"]))


def test_every_link_leads_to_a_file_and_a_heading():
    links = [(page, link) for page in PAGES for link in links_of(page)]
    assert len(links) > 150
    assert [f"{page}: {link}" for page, link in links if not leads_somewhere(link, page)] == []


def test_every_page_can_be_reached_from_the_readme():
    reached, waiting = set(), {ROOT / "README.md"}
    while waiting:
        reached |= waiting
        waiting = {target_of(link, page) for page in waiting for link in links_of(page)} & set(
            PAGES
        ) - reached
    assert [page for page in PAGES if page.is_relative_to(ROOT / "docs") and page not in reached] == []


def test_every_page_that_a_source_names_is_there():
    kinds = {".cpp", ".hpp", ".cu", ".cuh", ".py", ".yaml", ".sh", ".md"}
    sources = [file for file in FILES if file.suffix in kinds and not file.samefile(__file__)]
    named = {page for file in sources for page in re.findall(r"\bdocs/[\w/-]+\.md", file.read_text())}
    assert "docs/troubleshooting.md" in named
    assert [page for page in named if not leads_somewhere(page)] == []


def test_every_error_leads_to_its_section_of_the_troubleshooting_page(wheelhouse):
    code = "".join(file.read_text() for file in (ROOT / "orchestrator").rglob("*.cpp"))
    calls = re.findall(r"\.see\(([^;]*);", code)
    anchors = {anchor for call in calls for anchor in re.findall(r'"([^"]+)"', call)}
    assert len(anchors) > 10
    entries = wheelhouse.json("explain", "--json")
    assert anchors - {entry["name"] for entry in entries if entry["kind"] == "message"} == set()


def test_every_explanation_leads_to_its_page(wheelhouse):
    pages = {entry["page"] for entry in wheelhouse.json("explain", "--json")}
    assert "docs/reference/codes.md#libstdc-too-new" in pages
    assert [page for page in pages if not leads_somewhere(page)] == []

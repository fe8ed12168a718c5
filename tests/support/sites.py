"""Reads a site as an installer does, and checks that all it links to is there."""

import json
from html.parser import HTMLParser
from urllib.parse import unquote, urldefrag

from support.repository import sha256


class Links(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.inside = False
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.inside = tag == "a"
        if self.inside:
            self.found.append(dict(attrs))

    def handle_data(self, data):
        if self.inside:
            self.found[-1]["text"] = data
        self.inside = False


def links(folder):
    """The attributes and the "text" of each link on a folder's page."""
    text = (folder / "index.html").read_text()
    assert text.endswith("</html>\n")
    return Links(text).found


def follow_all_links(site):
    """The file that each link of each HTML page leads to, which must exist, and any sha256 that it gives."""
    targets = []
    for page in [*site.glob("index.html"), *site.glob("[!.]*/**/index.html")]:
        for link in links(page.parent):
            url, fragment = urldefrag(link["href"])
            path = page.parent / unquote(url)
            assert (path / "index.html" if path.is_dir() else path).is_file(), f"{page} links to {url}"
            targets.append((path, fragment.partition("sha256=")[2]))
    return targets


def check_file(folder, url, digest, metadata_digest):
    assert sha256(folder / unquote(url)) == digest
    assert sha256(folder / unquote(url + ".metadata")) == metadata_digest


def checked_wheels(tree):
    """The file names that a simple/ folder lists in HTML, once every link of both forms has been followed."""
    names = set()
    for project in links(tree):
        folder = tree / project["href"]
        for link in links(folder):
            url, fragment = urldefrag(link["href"])
            digests = (text.removeprefix("sha256=") for text in (fragment, link["data-core-metadata"]))
            check_file(folder, url, *digests)
            names.add(link["text"])
    for project in json.loads((tree / "index.json").read_text())["projects"]:
        folder = tree / project["name"]
        for file in json.loads((folder / "index.json").read_text())["files"]:
            check_file(folder, file["url"], file["hashes"]["sha256"], file["core-metadata"]["sha256"])
    return names


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}

"""What the repository holds, and the settings that a test may change at any time."""

import itertools
import re
import time
from dataclasses import dataclass, field


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def stored_name(name):
    """GitHub changes special characters to dots, without a word."""
    name = re.sub(r"[^A-Za-z0-9_+@-]+", ".", name).rstrip(".")
    return f"default{name}" if name.startswith(".") else name


@dataclass
class Asset:
    id: int
    name: str
    content: bytes = field(repr=False)
    state: str = "uploaded"
    has_digest: bool = True
    label: str | None = None
    content_type: str = "application/octet-stream"
    created_at: str = field(default_factory=now)


@dataclass
class Release:
    id: int
    tag_name: str
    name: str | None = None
    body: str | None = None
    target_commitish: str = "main"
    draft: bool = False
    prerelease: bool = False
    immutable: bool = False
    assets: list = field(default_factory=list)
    created_at: str = field(default_factory=now)

    def asset(self, name):
        return next((asset for asset in self.assets if asset.name == name), None)


@dataclass
class Comment:
    id: int
    issue: int
    body: str
    login: str = "github-actions[bot]"


@dataclass
class State:
    repository: str = "acme/wheels"
    token: str = "ghs_tokenThatMayWrite"
    read_only_token: str = "ghs_tokenThatMayOnlyRead"

    private: bool = False
    immutable_releases: bool = False
    gives_digests: bool = True
    keeps_plus: bool = True  # False: even an encoded + becomes a dot.
    redirects_downloads: bool = True  # False: the API streams an asset itself.
    former_name: str | None = None  # Requests under this name are redirected.
    # Commits whose workflows are no longer the default branch's.
    outdated_commits: set = field(default_factory=set)

    list_lag: int = 0  # The list of releases shows them as they were this many requests ago.
    max_listed_releases: int = 1000
    links_beyond_the_cap: bool = True  # False: the list just seems to end there.
    has_pages: bool = True
    deploys_any_commit: bool = True  # False: only the run's own. Nothing says which GitHub does.
    busy_requests: int = 0  # So many requests for a deployment meet one that is in progress.

    max_page_size: int = 100
    max_asset_size: int = 2**31 - 1
    max_assets: int = 1000
    max_body: int = 125_000
    hourly_limit: int = 1000
    anonymous_hourly_limit: int = 60

    releases: list = field(default_factory=list)
    comments: list = field(default_factory=list)
    tags: set = field(default_factory=set)
    spent_tags: set = field(default_factory=set)  # Once of an immutable release, and so never again.
    earlier_lists: list = field(default_factory=list)
    commits: set = field(default_factory=set)
    branches: dict = field(default_factory=dict)
    protects_branches: bool = False
    artifacts: dict = field(default_factory=dict)  # Anything that gives an artifact's tar file for its id.
    deployments: dict = field(default_factory=dict)  # For each version, the statuses that are yet to come.
    deployment_statuses: tuple = (None, "deployment_in_progress", "succeed")  # None: not found yet.
    site: bytes | None = None  # The tar file that Pages serves.
    latest: Release | None = None
    ids: itertools.count = field(default_factory=lambda: itertools.count(4_000_000_001))

    def release(self, tag):
        """The published release of a tag. A draft has no claim to one."""
        return next((each for each in self.releases if each.tag_name == tag and not each.draft), None)

    def add_release(self, tag, name=None, body=None, **fields):
        release = Release(next(self.ids), tag, name, body, **fields)
        self.releases.append(release)
        if not release.draft:
            self.tags.add(tag)
        return release

    def add_asset(self, release, name, content, **fields):
        asset = Asset(next(self.ids), name, content, **({"has_digest": self.gives_digests} | fields))
        release.assets.append(asset)
        return asset

    def add_comment(self, issue, body, **fields):
        self.comments.append(Comment(next(self.ids), issue, body, **fields))
        return self.comments[-1]

    def files(self):
        """The bytes of everything that can be downloaded, by "<tag>/<name>"."""
        return {
            f"{release.tag_name}/{asset.name}": asset.content
            for release in self.releases
            for asset in release.assets
            if not release.draft and asset.state == "uploaded"
        }

"""What a publish leaves on GitHub, and what it makes of each way that a repository can be set up."""

import copy
import json

import pytest
from support.github import faults
from support.github.schema import Description
from support.program import PYTHON, shared_data
from support.repository import OTHER_ARCH, target

WHEEL = "demo-1.0-py3-none-any.whl"
TAG = "demo-main" if PYTHON == "3.12" else f"demo-main-py{PYTHON}"


def writes(github):
    return [request for request in github.log if request.writes]


def test_a_release_has_the_tag_and_title_of_release_meta_and_is_never_the_latest(repository, github):
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH), target(python="3.9")])
    repository.change(portable=True)
    repository.run("up")

    expected = json.loads(repository.run("release-meta", "--python", "all").stdout)
    assert {(each.tag_name, each.name) for each in github.releases} == {
        (each["tag"], each["title"]) for each in expected
    }
    assert len(github.releases) == 2
    assert not any(release.draft or release.prerelease for release in github.releases)
    assert github.latest is None


def test_the_record_is_uploaded_last_and_requests_are_as_github_describes_them(repository, github):
    repository.run("up")
    names = [request.query["name"] for request in github.requests("uploads")]
    assert names[:2] == [WHEEL, f"{WHEEL}.metadata"]
    assert names[-1].endswith(".record.json")

    description = Description(shared_data("github-releases.openapi.json"))
    for request in github.requests("api", "uploads"):
        assert request.headers["X-GitHub-Api-Version"] == "2022-11-28"
        description.check(request)


def test_the_release_persists_and_an_earlier_refs_is_never_touched(repository, github):
    repository.run("up")
    repository.upstream.commit("second")
    repository.run("up")
    [earlier] = copy.deepcopy(github.releases)

    repository.upstream.commit("third", "2.0", tag="v2")
    repository.change(ref="v2")
    github.log.clear()
    repository.run("up")
    assert github.releases[0] == earlier
    assert not any(str(earlier.id) in request.target for request in writes(github))


def test_the_title_follows_versions_yaml(repository, github):
    repository.change(portable=True)
    repository.run("up")
    repository.configure(build_matrix=[target(), target(arch=OTHER_ARCH)])
    repository.run("up")
    assert OTHER_ARCH in github.release(TAG).name
    assert github.latest is None


def test_a_wheel_of_2_gib_is_refused_before_the_first_upload(repository, github):
    repository.change(wheel_packages=["a", "b", "c"], extra_env={"PACKAGES": "a b c"})
    last = repository.folder / repository.run("build").stdout.split()[-1]
    with last.open("r+b") as file:
        file.truncate(2**31)

    errors = repository.run("publish", status=1).stderr
    assert last.name in errors
    assert "2 GiB" in errors
    assert writes(github) == []


@pytest.mark.parametrize(("present", "status"), [(997, 0), (998, 1)])
def test_assets_are_counted_before_the_first_upload(repository, github, present, status):
    release = github.add_release(TAG)
    for number in range(present):
        github.add_asset(release, f"{number}.txt", b"x")
    errors = repository.run("up", status=status).stderr
    assert len(release.assets) == (present if status else 1000)
    assert not status or "1000" in errors.replace(",", "")


def test_releases_and_assets_are_read_to_their_last_page(repository, github):
    release = github.add_release(TAG)
    for number in range(230):
        github.add_asset(release, f"{number}.txt", b"x")
        github.add_release(f"v{number}")
    github.intercept = faults.at_each_upload(faults.dropped_after_serving)
    repository.run("up")
    assert len(release.assets) == 233
    assert repository.plan()[0]["action"] == "skip"
    assert list(repository.check()) == [WHEEL]


def test_writes_stay_under_80_a_minute(repository, github):
    packages = [f"package{number}" for number in range(41)]
    repository.change(wheel_packages=packages, extra_env={"PACKAGES": " ".join(packages)})
    repository.run("up")
    times = [request.time for request in writes(github)]
    assert times[80] - times[0] >= 60


def test_a_release_made_between_two_pages_is_not_seen_twice(repository, github):
    repository.run("up")
    github.max_page_size = 1
    github.releases.insert(0, github.add_release("old"))
    github.releases.pop()

    def make_another(github, request, serve):
        reply = serve()
        github.add_release("new")
        return reply

    github.faults[len(github.log)] = make_another
    assert "checked 1 record:" in repository.run("verify").stdout


def test_a_plus_in_a_name_survives(repository, github):
    repository.upstream.commit("local", "1.0+cu130")
    repository.run("up")
    assert list(repository.check()) == ["demo-1.0+cu130-py3-none-any.whl"]
    assert repository.installed()["VALUE"] == "local"


@pytest.mark.parametrize(("version", "stored"), [("1.0+cu130", "demo-1.0.cu130-"), ("1!2.0", "demo-1.2.0-")])
def test_a_name_that_github_changed_is_an_error_and_is_not_left_behind(repository, github, version, stored):
    github.keeps_plus = False
    repository.upstream.commit("renamed", version)
    assert stored in repository.run("up", status=1).stderr
    assert github.files() == {}


def test_without_digests_every_link_still_has_a_hash(repository, github):
    github.gives_digests = False
    repository.run("up")
    github.gives_digests = True
    repository.upstream.commit("second")
    repository.run("up")
    assert len(repository.check()) == 2


def test_drafts_of_the_same_tag_are_neither_used_nor_indexed(repository, github):
    repository.run("up")
    github.releases[0].draft = True
    github.add_release(TAG, draft=True)
    drafts = copy.deepcopy(github.releases)

    assert repository.plan()[0]["action"] == "build"
    repository.run("up")
    assert github.releases[:2] == drafts
    assert "untagged" not in repository.check()[WHEEL]["url"]


def test_the_default_branch_may_move_during_the_build(repository, github):
    github.outdated_commits.add("a" * 40)
    repository.run("up", env={"GITHUB_SHA": "a" * 40})
    assert list(repository.check()) == [WHEEL]


@pytest.mark.parametrize("exists", [True, False])
def test_immutable_releases_get_a_message_that_says_what_to_change(repository, github, exists):
    github.immutable_releases = True
    if exists:
        github.add_release(TAG, immutable=True)
    errors = repository.run("up", status=1).stderr
    assert "immutab" in errors
    assert "Settings" in errors
    assert github.requests("uploads") == []


def test_immutable_releases_cost_one_tag_and_not_every_rows(repository, github):
    github.immutable_releases = True
    repository.add_component("other")
    assert "2 rows failed" in repository.run("up", status=1).stderr
    assert len(github.spent_tags) == 1


def test_a_renamed_repository_is_followed(repository, github):
    github.former_name, github.repository = github.repository, "acme/renamed"
    repository.run("up")
    assert "/acme/renamed/" in repository.check()[WHEEL]["url"]


@pytest.mark.parametrize(
    "location", ["github:", "github:acme", "github:a/b/c", "github:a/b?c", "github:../x"]
)
def test_a_store_that_is_not_owner_and_name_is_refused(repository, github, location):
    assert "OWNER/NAME" in repository.run("plan", "--store", location, status=2).stderr
    assert github.log == []

"""`yank` withdraws a wheel without deleting it."""

from support.installers import INSTALLERS
from support.repository import snapshot
from support.sites import links
from support.stores import all_stores

pytestmark = all_stores

REASON = 'wrong on "sm_90" & <later>'


def reasons(repository):
    repository.run("index", "--out", repository.site)
    repository.run("verify", "--index", repository.site)
    return {link["text"]: link.get("data-yanked") for link in links(repository.site / "simple/demo")}


def test_a_yanked_wheel_installs_only_when_pinned_until_the_yank_is_undone(repository):
    repository.run("up")
    repository.upstream.commit("second", "2.0+cu130")
    repository.run("up")
    published, wheel = snapshot(repository.store), "demo-2.0+cu130-py3-none-any.whl"

    repository.run("yank", wheel, "--reason", REASON)
    assert (
        "should be shown as yanked" in repository.run("verify", "--index", repository.site, status=1).stdout
    )
    assert reasons(repository)[wheel] == REASON
    assert [repository.installed(installer)["VALUE"] for installer in INSTALLERS] == ["first", "first"]
    assert repository.installed(requirement="demo==2.0+cu130")["VALUE"] == "second"
    assert repository.plan()[0]["action"] == "skip"

    repository.run("yank", wheel, "--undo")
    assert reasons(repository)[wheel] is None
    assert published.items() < snapshot(repository.store).items()


def test_the_last_word_holds_and_a_repeat_adds_nothing(repository):
    repository.run("up")
    [wheel] = repository.wheels()
    for number in range(1, 11):
        repository.run("yank", wheel, "--reason", f"reason {number}")
    before = snapshot(repository.store)
    repository.run("yank", wheel, "--reason", "reason 10")
    assert snapshot(repository.store) == before
    assert list(reasons(repository).values()) == ["reason 10"]


def test_a_yanked_build_stays_yanked_when_it_is_published_again(repository):
    first = repository.upstream.git("rev-parse", "HEAD")
    repository.run("up")
    repository.run("yank", "demo-1.0-py3-none-any.whl", "--reason", REASON)
    repository.upstream.commit("second")
    repository.run("up")
    repository.upstream.git("reset", "--hard", first)
    repository.run("up")
    assert reasons(repository)["demo-1.0-2-py3-none-any.whl"] == REASON
    assert repository.installed()["VALUE"] == "second"


def test_a_mistake_is_explained_and_changes_nothing(repository):
    repository.run("up")
    before, wheel = snapshot(repository.store), "demo-1.0-py3-none-any.whl"
    for arguments, status, cause in [
        ([wheel], 2, "--reason TEXT or --undo"),
        ([wheel, "--reason", "why", "--undo"], 2, "--reason TEXT or --undo"),
        (["demo-1.1-py3-none-any.whl", "--reason", "why"], 1, f"did you mean {wheel}?"),
        ([f"{wheel}.metadata", "--reason", "why"], 1, "has no wheel"),
    ]:
        assert cause in repository.run("yank", *arguments, status=status).stderr
    assert snapshot(repository.store) == before

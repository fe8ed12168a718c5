"""Each fault at each request of a publish, and faults that do not pass."""

import copy
import itertools
import random
import shutil
import socket

import pytest
from support.caps import IS_SANITIZED
from support.github import faults
from support.github.messages import Reply
from support.installers import INSTALLERS

SEED = 20260614
FAULTS = [
    faults.server_error,
    faults.unavailable,
    faults.bad_gateway_after_serving,
    faults.starter_asset,
    faults.dropped_before_serving,
    faults.dropped_after_serving,
    faults.reply_cut_short,
    faults.corrupted_upload,
    faults.truncated_upload,
    faults.secondary_limit,
    faults.too_many_requests,
    faults.limit_without_a_time,
    faults.hourly_limit,
]
NAMES = ["demo-1.0-1-py3-none-any.whl", "demo-1.0-py3-none-any.whl"]


class Rehearsal:
    """A publish that can be repeated: it reads an earlier record, makes a release and takes a build tag."""

    def __init__(self, repository, github):
        self.repository, self.github = repository, github
        repository.run("up")
        repository.upstream.commit("second", tag="v2")
        repository.change(ref="v2")
        repository.run("build")
        self.releases, self.published = copy.deepcopy(github.releases), github.files()
        self.rewind()
        repository.run("publish")
        self.requests, self.names = list(github.log), sorted(repository.wheels())

    def rewind(self):
        self.github.releases = copy.deepcopy(self.releases)
        self.github.log.clear()
        self.github.used.clear()
        self.github.limits.clear()
        shutil.rmtree(self.repository.run.environment["WHEELHOUSE_CACHE_DIR"], ignore_errors=True)

    def publish(self, planned):
        self.rewind()
        self.github.faults = dict(planned)
        self.repository.run("publish")

    def check(self, installers=()):
        self.github.faults.clear()
        assert self.published.items() < self.github.files().items()
        assert self.repository.wheels() == self.names
        assert [len(release.assets) for release in self.github.releases] == [3, 3]
        assert sorted(self.repository.check()) == NAMES
        for installer in installers:
            assert self.repository.installed(installer)["VALUE"] == "second"


@pytest.fixture
def rehearsal(repository, github):
    return Rehearsal(repository, github)


def test_a_publish_survives_a_sample_of_faults(rehearsal, github):
    choose = random.Random(SEED).choice
    uploads = [number for number, request in enumerate(rehearsal.requests) if request.host == "uploads"]
    for fault in FAULTS:
        for number in {choose(uploads), choose(range(len(rehearsal.requests)))}:
            github.gives_digests = choose([True, False])
            print(fault.__name__, github.gives_digests, rehearsal.requests[number])
            rehearsal.publish({number: fault})
            rehearsal.check()
    rehearsal.check(INSTALLERS)


def test_where_github_gives_no_digest_a_corrupted_upload_is_still_noticed(rehearsal, github):
    github.gives_digests = False
    for number in range(1, 4):
        rehearsal.rewind()
        github.at_write(number, faults.corrupted_upload)
        rehearsal.repository.run("publish")
        rehearsal.check()


@pytest.mark.full
@pytest.mark.parametrize("fault", FAULTS)
def test_a_publish_survives_each_fault_at_each_request(rehearsal, github, fault):
    for github.gives_digests, number in itertools.product([True, False], range(len(rehearsal.requests))):
        print(github.gives_digests, rehearsal.requests[number])
        rehearsal.publish({number: fault})
        assert github.faults == {}
        rehearsal.check(["uv"])
    rehearsal.check(["pip"])


@pytest.mark.parametrize("runs", [5, pytest.param(150, marks=pytest.mark.full)])
def test_a_publish_survives_three_faults_at_once(rehearsal, runs):
    chance = random.Random(SEED)
    for _ in range(runs):
        planned = {
            number: chance.choice(FAULTS) for number in chance.sample(range(len(rehearsal.requests) + 3), 3)
        }
        print(planned)
        rehearsal.publish(planned)
        rehearsal.check()


def test_a_publish_may_be_killed_at_any_write(rehearsal, repository, github):
    writes = range(sum(request.writes for request in rehearsal.requests))
    for number, fault in itertools.product(writes, [faults.dropped_after_serving, faults.starter_asset]):
        rehearsal.rewind()
        repository.kill_at_write(number, "publish", fault=fault)
        assert set(repository.check()) <= set(NAMES)
        repository.run("publish")
        rehearsal.check()


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [(faults.secondary_limit, 7), (faults.limit_without_a_time, 60), (faults.hourly_limit, 900)],
)
def test_a_rate_limit_is_waited_out_aloud_and_for_little_longer_than_it_asks(
    repository, github, fault, seconds
):
    github.faults[0] = fault
    assert "rate limit" in repository.run("plan").stderr
    assert github.too_early == []
    assert seconds - 1 < github.clock.skipped < seconds * 1.2 + 3


def test_a_rate_limit_is_outlasted_on_a_machine_whose_clock_is_ahead(repository, github):
    github.clock, local = lambda: local() - 120, github.clock
    github.faults[0] = faults.hourly_limit
    repository.run("plan")


@pytest.mark.parametrize(
    "fault",
    [
        faults.server_error,
        faults.dropped_before_serving,
        faults.limit_without_a_time,
        lambda *_: Reply(200, b"<html>Sign in to the network</html>"),
        lambda *_: Reply(200, {"message": "not a list"}),
        lambda *_: Reply(200, [{"id": "one"}]),
    ],
)
def test_a_store_that_cannot_be_read_is_an_error_and_never_a_reason_to_build(repository, github, fault):
    github.intercept = fault
    errors = repository.run("up", status=1).stderr
    assert github.repository in errors.splitlines()[-1]
    assert "json.exception" not in errors
    assert repository.builds == 0
    assert len(github.log) < 20


@pytest.mark.parametrize("fault", [faults.starter_asset, faults.corrupted_upload])
def test_an_upload_that_always_fails_leaves_no_record_and_no_wrong_bytes(repository, github, fault):
    github.intercept = faults.at_each_upload(fault)
    assert "demo-1.0-py3-none-any.whl" in repository.run("up", status=1).stderr
    assert github.files() == {}
    github.intercept = None
    repository.run("up")
    assert list(repository.check()) == NAMES[1:]


def test_a_stalled_upload_is_given_up_and_tried_again(rehearsal, github):
    first = next(number for number, request in enumerate(rehearsal.requests) if request.host == "uploads")
    rehearsal.publish({first: faults.stall})
    assert github.log[first].reply is None
    rehearsal.check()


@pytest.mark.skipif(IS_SANITIZED, reason="AddressSanitizer's own memory would count towards the peak")
def test_a_large_wheel_is_streamed_with_progress(repository, github):
    size = 24 << 20
    repository.pack("demo.bin", f"os.urandom({size})")
    repository.run("build")
    peaks = []

    def measure(github, request, serve):
        with open(f"/proc/{process.pid}/status") as status:
            peaks.extend(int(line.split()[1]) << 10 for line in status if line.startswith("VmHWM"))
        return serve()

    github.intercept = measure
    with github.lock:
        process = repository.run.start("publish")
    errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert peaks[-1] - peaks[0] < size / 2
    assert "% of 25 MB" in errors


@pytest.mark.parametrize("lag", [8, 1000])
def test_a_list_of_releases_that_lags_costs_no_row_and_no_build_tag(repository, github, lag):
    github.list_lag = lag
    repository.run("up")
    github.list_lag = 0
    assert list(repository.check()) == ["demo-1.0-py3-none-any.whl"]


@pytest.mark.parametrize("links_beyond_the_cap", [True, False])
def test_releases_beyond_the_end_of_the_list_are_found_by_their_tags(
    repository, github, links_beyond_the_cap
):
    repository.run("up")
    github.links_beyond_the_cap = links_beyond_the_cap
    github.tags.add("of-no-release")
    for number in range(1000):
        github.add_release(f"later-{number}")
    assert [row["action"] for row in repository.plan()] == ["skip"]


def test_one_404_does_not_make_the_repository_private(repository, github, tmp_path):
    repository.run("up")
    repository.upstream.commit("second")
    repository.run("up")
    github.log.clear()

    def lose_the_first_download(github, request, serve):
        return Reply(404, b"Not Found") if github.requests("web") == [request] else serve()

    github.intercept = lose_the_first_download
    assert (
        repository.run("plan", env={"WHEELHOUSE_CACHE_DIR": str(tmp_path / "cold")}).stderr.count("private")
        == 0
    )
    assert len(github.requests("web")) == 2


def test_a_refused_connection_is_tried_again(repository):
    with socket.socket() as bound_but_deaf:
        bound_but_deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound_but_deaf.getsockname()[1]}"
        assert "tried 6 times" in repository.run("plan", status=1, env={"GITHUB_API_URL": url}).stderr

"""What outlasts a run (the repository, artifacts, caches and Pages), and the events that start one."""

import io
import itertools
import json
import shutil
import tarfile

import pytest

from support import loopback_only
from support.actions.act import ACT, Run, local_actions
from support.actions.workflows import load_workflows, started_by
from support.extensions import second_python
from support.program import PROGRAM, TOOLS
from support.repository import Upstream

# Jobs share the toolchains of one cache, as if they were in the runners' image. All else is the job's own.
PROGRAM_ON_RUNNER = f"""\
#!/usr/bin/env -S unshare --mount sh -e
for part in assets compiled git; do
  mkdir -p "$RUNNER_TEMP/$part" "$WHEELHOUSE_CACHE_DIR/$part"
  mount --bind "$RUNNER_TEMP/$part" "$WHEELHOUSE_CACHE_DIR/$part"
done
exec "{PROGRAM}" "$@"
"""


class Actions:
    """The workflows of the git repository in the program's folder. `sudo` only notes what it is asked."""

    def __init__(self, wheelhouse, github):
        if not ACT.exists():
            pytest.skip("there is no act; ./dev installs it on x86_64")
        if obstacle := loopback_only.obstacle():
            pytest.skip(f"act may run only in a network namespace, and this machine allows none: {obstacle}")
        self.wheelhouse, self.github, self.origin = wheelhouse, github, wheelhouse.folder
        self.git = Upstream(self.origin).git
        self.folder = self.origin.parent / "actions"
        self.variables, self.secrets, self.ids = {}, {}, itertools.count(1)
        self.servers = list(github.servers)
        self.folder.mkdir()
        (self.folder / "origin").symlink_to(self.origin)
        github.artifacts = self

        self.sudo_log = self.folder / "sudo.log"
        sudo = self.folder / "bin/sudo"
        sudo.parent.mkdir()
        sudo.write_text(f'#!/bin/sh\necho "$*" >>"{self.sudo_log}"\n')
        sudo.chmod(0o755)
        self.machine = {
            name: value
            for name, value in wheelhouse.environment.items()
            if not name.startswith(("GITHUB_", "AWS_"))
        } | {
            "PATH": f"{sudo.parent}:{TOOLS}:{wheelhouse.environment['PATH']}",
            "SERVICE_FOLDER": str(self.folder),
            "RUNNER_ENVIRONMENT": "github-hosted",
            "ACT_DISABLE_VERSION_CHECK": "1",
            "UV_OFFLINE": "1",
            "TERM": "dumb",  # act gives each step a terminal, which GitHub does not.
        }

    def __getitem__(self, artifact):
        return (self.folder / "artifacts" / str(artifact) / "artifact.tar").read_bytes()

    def make_image(self, *options):
        """Builds once where there is a network, so that the jobs find the toolchains."""
        self.wheelhouse("build", *options)
        shutil.rmtree(self.origin / ".wheelhouse")

    def add_second_python(self):
        """Puts it on the runners' PATH, and returns its version."""
        version, program = second_python()
        (self.folder / f"bin/python{version}").symlink_to(program)
        return version

    @property
    def pages(self):
        """A fresh copy of what Pages serves."""
        folder = self.folder / "pages"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if self.github.site:
            with tarfile.open(fileobj=io.BytesIO(self.github.site)) as archive:
                archive.extractall(folder)
        return folder

    def commit(self):
        """Commits everything, and returns the paths that changed."""
        self.git("add", "--all")
        changed = self.git("diff", "--cached", "--name-only").splitlines()
        self.git("commit", "--quiet", "--allow-empty", "--message", "Change")
        return changed

    def push(self):
        return self.fire("push", "refs/heads/main", {"branches": ["main"], "paths": self.commit()})

    def push_tag(self, tag):
        self.git("tag", tag)
        return self.fire("push", f"refs/tags/{tag}", {"tags": [tag]})

    def pull_request(self, number, from_fork=False):
        head = {"repo": {"full_name": "someone/fork" if from_fork else self.github.repository}}
        filters = {"branches": ["main"], "paths": self.commit()}
        self.git("update-ref", f"refs/pull/{number}/merge", "HEAD")
        payload = {"number": number, "pull_request": {"number": number, "head": head}}
        return self.fire("pull_request", f"refs/pull/{number}/merge", filters, payload)

    def schedule(self, name, **options):
        assert "schedule" in load_workflows(self.origin)[name]["on"]
        return self.start(name, "schedule", "refs/heads/main", **options)

    def dispatch(self, name, branch="main", **inputs):
        declared = (load_workflows(self.origin)[name]["on"]["workflow_dispatch"] or {}).get("inputs", {})
        assert set(inputs) <= set(declared)
        return self.start(name, "workflow_dispatch", f"refs/heads/{branch}", {"inputs": inputs})

    def fire(self, event, ref, facts, payload=None):
        """Runs the workflows that the event starts, and returns the runs by name."""
        names = started_by(load_workflows(self.origin), event, facts)
        return {name: self.start(name, event, ref, payload) for name in names}

    def start(self, name, event, ref, payload=None, commit=None):
        number, commit = next(self.ids), self.git("rev-parse", commit or ref)
        self.github.commits.add(commit)
        (self.folder / "event.json").write_text(json.dumps(payload or {}))
        variables = self.github.environment | self.github.identity_environment
        variables |= {"GITHUB_RUN_ID": number, "GITHUB_REF": ref, "SHA_REF": commit}
        options = [event, f"--workflows=.github/workflows/{name}", f"--eventpath={self.folder}/event.json"]
        options.append(f"--secret=GITHUB_TOKEN={variables.pop('GITHUB_TOKEN')}")
        options += [f"--env={key}={value}" for key, value in variables.items()]
        options += [f"--var={key}={value}" for key, value in self.variables.items()]
        options += [f"--secret={key}={value}" for key, value in self.secrets.items()]
        return Run(self, number, options + local_actions(self.folder / "local", load_workflows(self.origin)))

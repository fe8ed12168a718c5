"""One job's steps, on a runner of its own."""

import subprocess
import tempfile
from pathlib import Path

from support.actions.expressions import expand, expand_to_text, holds
from support.actions.marketplace import ACTIONS, StepFailed

MOST_OUTPUT_BYTES = 1_000_000
STEP_FILES = ["OUTPUT", "PATH", "STEP_SUMMARY"]
STEP_KEYS = {"id", "name", "if", "env", "run", "uses", "with", "continue-on-error"}


def assignments(text):
    return dict(line.split("=", 1) for line in text.splitlines())


class Job:
    def __init__(self, run, workflow, spec, contexts, path):
        self.run, self.service, self.spec = run, run.service, spec
        self.path, self.name = path, " / ".join(path)
        self.result, self.outputs, self.log, self.summary = "success", {}, "", ""
        self.environments = []  # Each step's `env`, with the step.

        labels = expand(spec["runs-on"], contexts)
        self.labels = [labels] if isinstance(labels, str) else labels
        self.timeout_minutes = expand(spec.get("timeout-minutes", 360), contexts)
        self.permissions = spec.get("permissions", workflow["permissions"])
        if run.github["event"].get("from_fork"):
            self.permissions = dict.fromkeys(self.permissions, "read")
        github = self.service.github
        may_write = "write" in (self.permissions.get("contents"), self.permissions.get("pull-requests"))
        self.contexts = contexts | {
            "github": run.github | {"token": github.token if may_write else github.read_only_token},
            "env": expand_to_text(workflow.get("env", {}) | spec.get("env", {}), contexts),
            "steps": {},
        }

    def require(self, scope, level):
        if self.permissions.get(scope) not in (level, "write"):
            raise StepFailed(f"the token lacks {scope}: {level}")

    def execute(self):
        self.start_runner()
        for step in self.spec["steps"]:
            assert set(step) <= STEP_KEYS, f"not supported: {set(step) - STEP_KEYS}"
            if holds(step.get("if"), self.contexts, self.result):
                self.run_step(step)
        outputs = expand_to_text(self.spec.get("outputs"), self.contexts)
        secrets = [secret for secret in self.contexts["secrets"].values() if secret]
        self.outputs = {name: text for name, text in outputs.items() if not any(s in text for s in secrets)}
        assert len("".join(self.outputs.values()).encode("utf-16")) <= MOST_OUTPUT_BYTES

    def start_runner(self):
        self.home = Path(tempfile.mkdtemp(prefix="runner-", dir=self.service.folder))
        self.workspace = self.home / "workspace"
        self.workspace.mkdir()
        (self.home / "temp").mkdir()
        runner = self.contexts["runner"] = {
            "arch": "ARM64" if any("arm" in label.lower() for label in self.labels) else "X64",
            "environment": "self-hosted" if "self-hosted" in self.labels else "github-hosted",
            "temp": str(self.home / "temp"),
        }
        self.machine = self.service.machine | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": str(self.workspace),
        }
        self.machine |= {f"RUNNER_{name.upper()}": value for name, value in runner.items()}
        self.machine["WHEELHOUSE_CACHE_DIR"] = str(self.home / "cache")

    def run_step(self, step):
        environment = self.contexts["env"] | expand_to_text(step.get("env"), self.contexts)
        self.environments.append((step, environment))
        record = {"outputs": {}}
        try:
            if "run" in step:
                self.run_script(step["run"], environment, record["outputs"])
            else:
                inputs = expand_to_text(step.get("with"), self.contexts)
                arguments = {name.replace("-", "_"): value for name, value in inputs.items()}
                record["outputs"] = ACTIONS[step["uses"].partition("@")[0]](self, **arguments) or {}
        except StepFailed as failure:
            self.log += f"{failure}\n"
            if not step.get("continue-on-error"):
                self.result = "failure"
        self.contexts["steps"][step.get("id")] = record

    def run_script(self, script, environment, outputs):
        assert "${{" not in script, "an expression is spliced into a shell line"
        files = {name: self.home / name for name in STEP_FILES}
        for file in files.values():
            file.write_text("")
        process = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.workspace,
            env=self.machine | environment | {f"GITHUB_{name}": str(file) for name, file in files.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
            check=False,
        )
        self.log += f"$ {script.strip()}\n{process.stdout}"
        written = {name: file.read_text() for name, file in files.items()}
        outputs |= assignments(written["OUTPUT"])
        self.machine["PATH"] = ":".join([*reversed(written["PATH"].splitlines()), self.machine["PATH"]])
        self.summary += written["STEP_SUMMARY"]
        if process.returncode != 0:
            raise StepFailed(f"exit status {process.returncode}")

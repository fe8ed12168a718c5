"""One run of a workflow under act, with each job on this machine and no container."""

import inspect
import json
import sys
from dataclasses import dataclass, field

from support.actions import marketplace
from support.actions.workflows import steps_of
from support.loopback_only import run_with_loopback_only
from support.program import TOOLS

ACT = TOOLS / "act"
RUNNERS = ["ubuntu-24.04", "ubuntu-24.04-arm", "self-hosted"]


@dataclass
class Job:
    id: str
    name: str
    result: str = ""
    log: str = ""
    summary: str = ""
    # act lets a row's step fail without failing its job; see workflows/_row.yml.
    failed_steps: list = field(default_factory=list)


def write_action(folder, name):
    parameters = inspect.signature(marketplace.ACTIONS[name]).parameters.values()
    step = {
        "id": "it",
        "shell": "sh",
        "env": {"INPUTS": "${{ toJSON(inputs) }}", "ACTION_TOKEN": "${{ github.token }}"},
        "run": f"'{sys.executable}' -IS '{marketplace.__file__}' {name}",
    }
    action = {
        "name": name,
        "inputs": {each.name.replace("_", "-"): {"default": each.default} for each in parameters},
        "outputs": {each: {"value": f"${{{{ steps.it.outputs.{each} }}}}"} for each in marketplace.OUTPUTS},
        "runs": {"using": "composite", "steps": [step]},
    }
    if name == "actions/deploy-pages":
        action["inputs"] = {"artifact_name": {}}
    (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / name / "action.yml").write_text(json.dumps(action))
    return set(action["inputs"])


def local_actions(folder, workflows):
    """The options that have act take every action from `folder`."""
    options = set()
    for step in steps_of(workflows):
        if "uses" in step:
            name, _, commit = step["uses"].partition("@")
            # act would drop an input that the action lacks.
            assert set(step.get("with", {})) <= write_action(folder, name), step
            repository = "/".join(name.split("/")[:2])
            options.add(f"--local-repository={repository}@{commit}={folder / repository}")
    return sorted(options)


class Run:
    def __init__(self, service, number, options):
        self.folder = service.folder / "runs" / str(number)
        output = service.folder / f"run-{number}.log"
        command = [ACT, "--json", "--no-cache-server", "--no-skip-checkout", "--container-daemon-socket=-"]
        command += [f"--platform={label}=-self-hosted" for label in RUNNERS]
        command += [f"--action-cache-path={service.folder / 'runners'}", *options]
        with output.open("w") as file:
            status = run_with_loopback_only(
                command, service.servers, file, cwd=service.origin, env=service.machine
            )
        self.jobs, self.other_lines = {}, []
        for line in output.read_text().splitlines():
            self.read(json.loads(line) if line.startswith("{") else {"msg": line})
        has_failed = status != 0 or any(job.failed_steps for job in self.jobs.values())
        self.result = "failure" if has_failed else "success"

    def read(self, entry):
        if "jobID" not in entry or entry["level"] == "debug":
            self.other_lines.append(entry["msg"])
            return
        job = self.jobs.setdefault(entry["job"].strip(), Job(entry["jobID"], entry["job"].strip()))
        job.result = entry.get("jobResult", job.result)
        job.summary += entry["content"] if entry.get("command") == "summary" else ""
        if entry.get("stepResult") == "failure":
            job.failed_steps.append(entry["step"])
        if (
            entry.get("raw_output")
            or entry["level"] != "info"
            or entry.get("command") in ("error", "warning")
        ):
            job.log += entry["msg"].rstrip("\n") + "\n"

    def named(self, *ids):
        """The jobs of these ids that ran, in the order of their start."""
        return [job for job in self.jobs.values() if job.id in ids and job.result]

    def artifacts(self, pattern):
        return sorted(self.folder.glob(pattern))

    def log(self):
        jobs = [f"--- {job.name}: {job.result} {job.failed_steps}\n{job.log}" for job in self.jobs.values()]
        return "\n".join([*self.other_lines, *jobs])

"""Reads workflow files, for what act does not look at: the filters of events, and permissions."""

import re

import yaml

WILDCARDS = {"**": ".*", "*": "[^/]*"}


def load_workflow(file):
    workflow = yaml.safe_load(file.read_text())
    # YAML 1.1 reads the key `on` as true.
    triggers = workflow.pop(True)
    return workflow | {"on": {triggers: None} if isinstance(triggers, str) else triggers}


def load_workflows(repository):
    return {file.name: load_workflow(file) for file in sorted(repository.glob(".github/workflows/*.yml"))}


def steps_of(workflows):
    return [
        step for each in workflows.values() for job in each["jobs"].values() for step in job.get("steps", [])
    ]


def matches(patterns, names):
    """GitHub's filters of branches, tags and paths, in which the last pattern that fits decides."""

    def fits(pattern, name):
        pieces = re.findall(r"\\.|\*\*|\[.*?\]|.", pattern.removeprefix("!"))
        regex = (
            piece if piece[0] == "[" else WILDCARDS.get(piece) or re.escape(piece[-1]) for piece in pieces
        )
        return re.fullmatch("".join(regex), name)

    fitting = ([pattern for pattern in patterns if fits(pattern, name)] for name in names)
    return any(found and not found[-1].startswith("!") for found in fitting)


def started_by(workflows, event, facts):
    """The names of the workflows whose filters for this event all match."""
    return [
        name
        for name, workflow in workflows.items()
        if event in workflow["on"]
        and all(matches(wanted, facts.get(key, [])) for key, wanted in (workflow["on"][event] or {}).items())
    ]

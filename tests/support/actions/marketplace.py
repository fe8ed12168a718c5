"""Local versions of the actions in `uses:`, with the inputs and outputs that their READMEs give.

act runs this file for each such step. What outlasts a job is kept under $SERVICE_FOLDER.
"""

import fnmatch
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
import urllib.request
from pathlib import Path


def service(*names):
    return Path(os.environ["SERVICE_FOLDER"], *names)


def artifacts():
    """This run's, by name. Each is a folder named after its id."""
    folder = service("runs", os.environ["GITHUB_RUN_ID"])
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def copy_files(source, destination, hidden=True):
    """As in a real artifact, the files' modes are lost. Returns whether there was any."""
    files = [source] if source.is_file() else [file for file in source.rglob("*") if file.is_file()]
    names = {file: file.relative_to(source.parent if source.is_file() else source) for file in files}
    names = {file: name for file, name in names.items() if hidden or "/." not in f"/{name}"}
    for file, name in names.items():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, destination / name)
    return bool(names)


def checkout(ref="", persist_credentials="true"):
    assert persist_credentials == "false", "a later step could read the token"
    wanted = ref or os.environ["GITHUB_SHA"]
    for command in (["init"], ["fetch", service("origin"), wanted], ["checkout", "FETCH_HEAD"]):
        subprocess.run(["git", *command, "--quiet"], check=True)
    return {"commit": subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()}


def setup_python(python_version=""):
    assert shutil.which(f"python{python_version}"), f"there is no Python {python_version}"


def upload_artifact(
    name="artifact",
    path="",
    if_no_files_found="warn",
    overwrite="false",
    include_hidden_files="false",
    retention_days="",
    compression_level="6",
):
    link, number = artifacts() / name, str(time.time_ns() // 1000)
    assert not set(name) & set('":<>|*?\\/'), f"the artifact name {name} is invalid"
    assert overwrite == "true" or not link.exists(), f"the artifact name {name} is taken"
    if not copy_files(Path(path), service("artifacts", number), include_hidden_files == "true"):
        assert if_no_files_found != "error", f"no files at {path}"
        return {}
    link.unlink(missing_ok=True)
    link.symlink_to(service("artifacts", number))
    return {"artifact-id": number}


def download_artifact(path=".", name="", artifact_ids="", pattern="", merge_multiple="false"):
    # Braces, which minimatch expands only around a comma.
    globs = pattern[1:-1].split(",") if pattern.startswith("{") and "," in pattern else [pattern or "*"]
    found = [
        link
        for link in artifacts().iterdir()
        if name in ("", link.name)
        and artifact_ids in ("", link.resolve().name)
        and any(fnmatch.fnmatchcase(link.name, glob) for glob in globs)
    ]
    assert found or not (name or artifact_ids), f"there is no artifact {name or artifact_ids}"
    for link in found:
        is_together = merge_multiple == "true" or len(found) == 1
        copy_files(link.resolve(), Path(path, "" if is_together else link.name))


def cache_entries(ref, path):
    """An entry belongs to the ref and the path that it was saved from."""
    return service("caches", ref.replace("/", "%"), path.replace("/", "%"))


def save_cache(path="", key=""):
    assert len(key) <= 512
    entry = cache_entries(os.environ["GITHUB_REF"], path) / key
    if not entry.exists():
        copy_files(Path(path), entry)


def restore_cache(path="", key="", restore_keys=""):
    for ref in (os.environ["GITHUB_REF"], "refs/heads/main"):
        entries = sorted(cache_entries(ref, path).glob("*"), key=os.path.getmtime, reverse=True)
        matches = [entry for entry in entries if entry.name == key]
        for prefix in [key, *restore_keys.splitlines()]:
            matches += [entry for entry in entries if entry.name.startswith(prefix)]
        if matches:
            copy_files(matches[0], Path(path))
            return


def upload_pages_artifact(name="github-pages", path="_site/", retention_days="1"):
    archive = Path(os.environ["RUNNER_TEMP"], "artifact.tar")
    with tarfile.open(archive, "w", dereference=True) as tar:
        tar.add(path, ".", filter=lambda member: None if "/." in member.name else member)
    return {"artifact_id": upload_artifact(name, str(archive), "error")["artifact-id"]}


def deploy_pages(artifact_name="github-pages"):
    def ask(url, token, body=None):
        request = urllib.request.Request(url, body, {"Authorization": f"Bearer {token}"})
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    variables = os.environ
    identity = ask(variables["ACTIONS_ID_TOKEN_REQUEST_URL"], variables["ACTIONS_ID_TOKEN_REQUEST_TOKEN"])
    deployment = {
        "artifact_id": int((artifacts() / artifact_name).resolve().name),
        "pages_build_version": variables["GITHUB_SHA"],
        "oidc_token": identity["value"],
    }
    url = f"{variables['GITHUB_API_URL']}/repos/{variables['GITHUB_REPOSITORY']}/pages/deployments"
    return {"page_url": ask(url, variables["ACTION_TOKEN"], json.dumps(deployment).encode())["page_url"]}


ACTIONS = {
    "actions/cache/restore": restore_cache,
    "actions/cache/save": save_cache,
    "actions/checkout": checkout,
    "actions/deploy-pages": deploy_pages,
    "actions/download-artifact": download_artifact,
    "actions/setup-python": setup_python,
    "actions/upload-artifact": upload_artifact,
    "actions/upload-pages-artifact": upload_pages_artifact,
}
OUTPUTS = ["commit", "artifact-id", "artifact_id", "page_url"]

if __name__ == "__main__":
    inputs = {name.replace("-", "_"): value for name, value in json.loads(os.environ["INPUTS"]).items()}
    outputs = ACTIONS[sys.argv[1]](**inputs) or {}
    with open(os.environ["GITHUB_OUTPUT"], "a") as file:
        file.writelines(f"{name}={value}\n" for name, value in outputs.items())

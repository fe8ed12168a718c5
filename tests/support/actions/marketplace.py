"""What the actions in `uses:` do. Their inputs are text, and one that is not a parameter here is an error."""

import fnmatch
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


class StepFailed(Exception):
    pass


@dataclass
class Artifact:
    id: str
    files: dict


def pack(path, hidden=True):
    if path.is_file():
        return {Path(path.name): path.read_bytes()}
    names = [file.relative_to(path) for file in path.rglob("*") if file.is_file()]
    visible = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    return {name: (path / name).read_bytes() for name in (names if hidden else visible)}


def unpack(files, folder):
    """As with a real artifact, the files' modes are lost."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def checkout(job, persist_credentials, ref=""):
    job.require("contents", "read")
    assert persist_credentials == "false"
    commit = job.service.git("rev-parse", f"{ref or job.run.github['sha']}^{{commit}}")
    for command in (["init"], ["fetch", job.service.origin, commit], ["checkout", commit]):
        subprocess.run(["git", *command], cwd=job.workspace, check=True, capture_output=True)
    return {"commit": commit}


def setup_python(job, python_version):
    if not shutil.which(f"python{python_version}", path=job.machine["PATH"]):
        raise StepFailed(f"there is no Python {python_version}")


def upload_artifact(
    job,
    name,
    path,
    if_no_files_found="warn",
    overwrite="false",
    include_hidden_files="false",
    retention_days="",
    compression_level="",
):
    files = pack(job.workspace / path, include_hidden_files == "true")
    if set(name) & set('":<>|*?\\/') or (name in job.run.artifacts and overwrite != "true"):
        raise StepFailed(f"the artifact name {name} is invalid or taken")
    if not files:
        if if_no_files_found == "error":
            raise StepFailed(f"no files at {path}")
        return None
    job.run.artifacts[name] = Artifact(str(next(job.service.ids)), files)
    return {"artifact-id": job.run.artifacts[name].id}


def download_artifact(job, path, name="", artifact_ids="", pattern="*", merge_multiple="false"):
    found = {
        title: artifact
        for title, artifact in job.run.artifacts.items()
        if name in ("", title) and artifact_ids in ("", artifact.id) and fnmatch.fnmatchcase(title, pattern)
    }
    if (name or artifact_ids) and not found:
        raise StepFailed(f"there is no artifact {name or artifact_ids}")
    for title, artifact in found.items():
        together = merge_multiple == "true" or len(found) == 1
        unpack(artifact.files, job.workspace / path / ("" if together else title))


def save_cache(job, path, key):
    """An entry cannot be changed, and belongs to the ref that saved it."""
    assert len(key) <= 512
    if files := pack(job.workspace / path):
        job.service.caches.setdefault((job.run.github["ref"], path, key), files)


def restore_cache(job, path, key, restore_keys=""):
    for ref in (job.run.github["ref"], "refs/heads/main"):
        newest_first = [entry[2] for entry in reversed(job.service.caches) if entry[:2] == (ref, path)]
        matches = [key] if key in newest_first else []
        for prefix in [key, *restore_keys.splitlines()]:
            matches += [saved for saved in newest_first if saved.startswith(prefix)]
        if matches:
            unpack(job.service.caches[ref, path, matches[0]], job.workspace / path)
            return


def upload_pages_artifact(job, name, path):
    return upload_artifact(job, name, path, if_no_files_found="error")


def deploy_pages(job, artifact_name):
    job.require("pages", "write")
    job.require("id-token", "write")
    shutil.rmtree(job.service.pages, ignore_errors=True)
    unpack(job.run.artifacts[artifact_name].files, job.service.pages)
    return {"page_url": job.service.pages.as_uri()}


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

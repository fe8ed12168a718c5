"""The requests that 10,000 wheels in a bucket cost, and the memory that a wheel of 3 GiB takes."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from support.program import PROGRAM
from support.repository import target
from support.s3 import Bucket, Minio

from bench.large_store import LargeStore
from bench.large_wheel_bench import write_wheel
from bench.measure import Target, use_of


def run_program(folder: Path, variables: dict[str, str], *arguments: str | Path) -> None:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    result = subprocess.run(
        [PROGRAM, *arguments], cwd=folder, env=os.environ | variables, check=False, **quiet
    )
    if result.returncode != 0:
        raise RuntimeError(result.stderr[-2000:])


def count_requests(folder: Path, bucket: Bucket) -> Iterator[Target]:
    folder.mkdir()
    large = LargeStore(folder, 32)
    store = ["--store", f"{bucket.url}/store"]
    commands = {"plan": ["plan", *store], "index": ["index", *store, "--out", f"{bucket.url}/site"]}
    variables = bucket.environment(folder) | {"WHEELHOUSE_CACHE_DIR": str(folder / "cache")}
    run_program(folder, variables, "copy", large.store, store[1])
    run_program(folder, variables, *commands["index"])
    wheels = len(list(large.store.glob("*/*.whl")))
    for name, command in commands.items():
        for cache in ("empty", "filled"):
            bucket.log.clear()
            run_program(folder, variables | {"WHEELHOUSE_CACHE_DIR": str(folder / name)}, *command)
            pages = sum("list-type" in request for _, request in bucket.log)
            print(
                f"{name}, {wheels} wheels, {cache} cache: {len(bucket.log)} requests, {pages} of them pages"
            )
            yield Target(f"{name}, {cache} cache: requests over pages listed", len(bucket.log) / pages, 2)


def publish_large_wheel(folder: Path, bucket: Bucket) -> Iterator[Target]:
    (folder / "demo").mkdir(parents=True)
    (folder / "demo/README").write_text("The builder only moves a finished wheel.\n")
    wheel = write_wheel(folder, 6800)
    gibibytes = wheel.stat().st_size / 2**30
    (folder / "build_scripts").mkdir()
    (folder / "build_scripts/moved.sh").write_text(f'mkdir -p dist && mv "{wheel}" dist/\n')
    entry = {"path": "demo", "ref": "v1", "builder": "moved", "imports": []}
    entry |= {"requires_torch": False, "requires_cuda": False}
    (folder / "versions.yaml").write_text(
        json.dumps({"build_matrix": [target()], "components": {"demo": entry}})
    )
    variables = bucket.environment(folder) | {"WHEELHOUSE_CACHE_DIR": str(folder / "cache")}
    run_program(folder, variables, "build")
    shutil.rmtree(folder / ".wheelhouse/work")
    command = [PROGRAM, "--config", folder / "versions.yaml", "publish", "--store", f"{bucket.url}/store"]
    use = use_of(command, variables)
    run_program(folder, variables, "verify", "--complete", *command[-2:])
    yield Target(f"publishing {gibibytes:.2f} GiB: MB of memory", use.heap_mib * 2**20 / 1e6, 200)


def run(scratch: Path) -> Iterator[Target]:
    """It needs about 15 GB in the temporary folder."""
    if obstacle := Minio.obstacle():
        raise RuntimeError(obstacle)
    with Minio(scratch) as minio:
        with Bucket(minio) as bucket:
            yield from count_requests(scratch / "many", bucket)
        with Bucket(minio) as bucket:
            yield from publish_large_wheel(scratch / "large", bucket)

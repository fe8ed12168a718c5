"""Trains a tiny model, made on the spot, with one of verl's own trainers. Nothing is downloaded."""

import argparse
import os
import shlex
import sys
from pathlib import Path

# verl's helper processes each reserve a core in Ray, which they hardly use.
_RAY_CORES = 16
# On one machine, Ray and gloo need no address but loopback.
_ON_LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "GLOO_SOCKET_IFNAME": "lo",
}


def _local_cluster(device: str, count: int) -> list[str]:
    """Ray refuses these options for a cluster that is running already."""
    from ray._private.services import get_ray_address_from_environment

    if get_ray_address_from_environment(None, None):
        return []
    options = [f"ray_kwargs.ray_init.num_cpus={_RAY_CORES}", "+ray_kwargs.ray_init.include_dashboard=False"]
    return options if device in ("cpu", "tpu") else [*options, f"+ray_kwargs.ray_init.num_gpus={count}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m verl_platforms.demo", description=__doc__)
    parser.add_argument("trainer", choices=["sft", "grpo"])
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="further settings for verl")
    parser.add_argument("--folder", type=Path, default="verl-demo", help="for all files (default: verl-demo)")
    options = parser.parse_intermixed_args()

    from verl.plugin.platform import get_platform

    from verl_platforms.demo import recipes, task

    platform = get_platform()
    if not platform.is_available():
        parser.error(f"torch.{platform.device_name} sees no device; set VERL_PLATFORM=cpu to do without one")
    folder = options.folder.absolute()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot make {folder} ({error.strerror}); choose another with --folder")
    task.write(folder)

    is_local = True
    if options.trainer == "sft":
        launcher = ["torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
        arguments = [*launcher, "-m", "verl.trainer.sft_trainer", *recipes.sft(folder)]
    else:
        cluster = _local_cluster(platform.device_name, platform.device_count())
        is_local = bool(cluster)
        arguments = ["verl.trainer.main_ppo", *recipes.grpo(folder), *cluster]
    command = [sys.executable, "-m", *arguments, *options.overrides]
    print(shlex.join(command), flush=True)
    os.execve(sys.executable, command, {**(_ON_LOOPBACK if is_local else {}), **os.environ})


if __name__ == "__main__":
    main()

"""Makes the workers of one resource pool a mesh. A slice is a set of hosts whose chips are wired together."""

import math
import weakref
from collections import Counter
from typing import Any

import ray

from verl_platforms import settings

_SLICE_LABEL = "ray.io/tpu-slice-name"
_TOPOLOGY = "VERL_PLATFORMS_TPU_TOPOLOGY"

_addresses: weakref.WeakKeyDictionary[Any, list[tuple[str, str]]] = weakref.WeakKeyDictionary()


def keep_on_one_slice(pool: Any) -> None:
    """Ray gives each host a resource with its slice's name, and verl can ask for one such resource."""
    free = ray._private.state.available_resources_per_node()
    chips: Counter[str] = Counter()
    for node in ray.nodes():
        if node["Alive"] and (name := node["Labels"].get(_SLICE_LABEL)) in node["Resources"]:
            chips[name] += int(free.get(node["NodeID"], {}).get("TPU", 0))
    if pool.accelerator_type is not None or not chips:
        return
    fitting = [name for name in sorted(chips) if chips[name] >= pool.world_size]
    if not fitting:
        counts = ", ".join(f"{name} has {count}" for name, count in sorted(chips.items()))
        raise RuntimeError(f"platform tpu: no slice has {pool.world_size} free chips ({counts})")
    pool.accelerator_type = min(fitting, key=lambda name: chips[name])


def topology(chips: int) -> str:
    """v5e and v6e wire their chips as a square, or as two squares side by side."""
    for given in settings.text(_TOPOLOGY).split():
        sides = given.split(",")
        if not all(side.isdigit() for side in sides):
            raise ValueError(f"{_TOPOLOGY} has {given}; write shapes such as 2,2,4 with spaces between them")
        if math.prod(map(int, sides)) == chips:
            return given
    if chips & (chips - 1):
        raise ValueError(f"platform tpu: {chips} chips form no known mesh; give its shape in {_TOPOLOGY}")
    width = 1 << ((chips.bit_length() - 1) // 2)
    return f"{width},{chips // width},1"


def mesh_variables(pool: Any, rank: int) -> dict[str, str]:
    """libtpu takes each process for a host that has one chip."""
    shape = topology(pool.world_size)
    if pool not in _addresses:
        _addresses[pool] = _find_addresses(pool)
    addresses = _addresses[pool]
    hosts = list(dict.fromkeys(host for host, _ in addresses))
    listed = ",".join(f"{host}:{port}" for host, port in addresses)
    return {
        "CHIPS_PER_HOST": str(len(addresses) // len(hosts)),
        "CLOUD_TPU_TASK_ID": str(hosts.index(addresses[rank][0])),
        "TORCH_TPU_SLICEBUILDER_ADDRESSES": listed,
        "TORCH_TPU_TOPOLOGY": shape,
        "TPU_CHIPS_PER_HOST_BOUNDS": "1,1,1",
        "TPU_HOST_BOUNDS": shape,
        "TPU_PROCESS_ADDRESSES": listed,
        "TPU_PROCESS_PORT": addresses[rank][1],
        "TPU_WORKER_HOSTNAMES": ",".join(hosts),
    }


def _find_addresses(pool: Any) -> list[tuple[str, str]]:
    """A free port for each rank. Fixed ones would clash where trainer and rollout share a host."""
    from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy
    from verl.single_controller.ray.base import get_master_addr_port

    bundles = [(group, index) for group in pool.pgs for index in range(group.bundle_count)]
    first = getattr(pool, "start_bundle_index", 0)
    places = [PlacementGroupSchedulingStrategy(*bundle) for bundle in bundles[first:][: pool.world_size]]
    return [ray.get(get_master_addr_port.options(scheduling_strategy=place).remote()) for place in places]

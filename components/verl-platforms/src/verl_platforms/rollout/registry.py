"""Names the rollout in verl's two registries."""

import pkgutil
from typing import Any

NAME = "transformers"


def add_rollout(module: Any) -> None:
    module._ROLLOUT_REGISTRY.setdefault((NAME, "async"), "verl_platforms.rollout.model.TransformersRollout")


def add_replica(module: Any) -> None:
    module.RolloutReplicaRegistry._registry.setdefault(
        NAME, lambda: pkgutil.resolve_name("verl_platforms.rollout.replica:TransformersReplica")
    )

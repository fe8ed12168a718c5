"""The trainer's side of the rollout. It starts no server: requests go to the worker that has the model."""

from typing import Any

from verl.workers.rollout.replica import RolloutReplica, TokenOutput

from verl_platforms.rollout.model import TransformersRollout


class TransformersReplica(RolloutReplica):  # type: ignore[misc]
    """`servers` stays empty, so verl's calls to sleep, wake and abort do nothing.

    None is needed: the model stays in memory, and a request runs to its end on one version of the weights.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.world_size != 1:
            raise ValueError(
                f"the transformers rollout runs each replica on one device, and not on {self.world_size}; "
                "set actor_rollout_ref.rollout.tensor_model_parallel_size=1, and no other parallel size"
            )
        if self.is_reward_model or self.is_teacher_model:
            raise ValueError("the transformers rollout serves no reward or teacher model; use vllm or sglang")

    async def launch_servers(self) -> None:
        # verl needs the address only as a name.
        self._server_address = f"transformers-{self.replica_rank}"
        self._server_handle = _Server(self.workers[0])


class _Server:
    """What verl uses of a server's handle: `generate.remote`."""

    def __init__(self, worker: Any) -> None:
        self.generate = _Generate(worker)


class _Generate:
    def __init__(self, worker: Any) -> None:
        self._worker = worker

    def remote(self, **request: Any) -> Any:
        return self._worker.__ray_call__.remote(_generate, request)


def _generate(_worker: object, request: dict[str, Any]) -> TokenOutput:
    return TransformersRollout.of_this_process().generate(**request)

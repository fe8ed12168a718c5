"""What single platforms add: cross-entropy, builds, streams, NUMA, VTune, VeOmni and TorchTitan.

The VeOmni and TorchTitan engines are verl's own classes, with those two packages mocked.
"""

import os

import pytest

FULL = pytest.mark.full


def compare_cross_entropy():
    import ranks
    import torch
    import torch.distributed as dist
    from verl.utils.distributed import initialize_global_process_group
    from verl.utils.kernel.linear_cross_entropy import linear_cross_entropy
    from verl_platforms import cross_entropy

    # Ten tokens, in several uneven pieces.
    cross_entropy.LOGITS_AT_ONCE = 36
    torch.manual_seed(0)
    hidden, weight = torch.randn(2, 5, 8, requires_grad=True), torch.randn(12, 8, requires_grad=True)
    labels, scales = torch.randint(12, (2, 5)), torch.randn(2, 10)

    def with_gradients(log_probs, entropy):
        loss = (log_probs * scales[0]).sum() + (entropy * scales[1]).sum()
        return [log_probs, entropy, *torch.autograd.grad(loss, (hidden, weight))]

    def plain(reduce):
        distribution = torch.distributions.Categorical(logits=hidden.view(10, 8) @ weight.T / 0.7)
        return with_gradients(reduce(distribution.log_prob(labels.view(10))), distribution.entropy())

    def on_rank(rank):
        initialize_global_process_group()
        for name, reduce in {"none": torch.clone, "sum": torch.sum, "Mean": torch.mean}.items():
            whole = with_gradients(*linear_cross_entropy(hidden, weight, labels, 0.7, name))
            torch.testing.assert_close(whole, plain(reduce), atol=1e-4, rtol=1e-4)
            mine = weight.chunk(2)[rank]
            split = with_gradients(*linear_cross_entropy(hidden, mine, labels, 0.7, name, dist.group.WORLD))
            for gradient in split[2:]:
                dist.all_reduce(gradient)
            torch.testing.assert_close(split, plain(reduce), atol=1e-4, rtol=1e-4)
        try:
            linear_cross_entropy(hidden, weight, labels, 1.0, "max")
        except ValueError as error:
            return str(error)

    return ranks.run(on_rank)


def test_the_fused_cross_entropy_is_the_plain_one_also_with_a_split_vocabulary(host):
    error = "linear_cross_entropy: the reduction is 'max'; choose none, sum or mean"
    assert host.run(compare_cross_entropy, VERL_PLATFORM="cpu").value == [error] * 2


def test_a_worker_and_the_report_name_packages_that_are_not_cambricons_builds(host):
    def start():
        from verl.single_controller.base import Worker
        from verl_platforms.builds import wrong_builds
        from verl_platforms.vendors import Cambricon

        Worker()
        return wrong_builds(Cambricon.vendor)

    for name, version in {"apex": "0.1+mlu0.16.0", "megatron_core": "0.16.1"}.items():
        (host.packages / f"{name}-{version}.dist-info").mkdir()
        (host.packages / f"{name}-{version}.dist-info/METADATA").write_text(
            f"Name: {name}\nVersion: {version}\n"
        )
    worker = {"WORLD_SIZE": "1", "RANK": "0", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}
    outcome = host.run(start, VERL_PLATFORM="cambricon", **worker)
    assert (
        outcome.value
        == outcome.warnings
        == ["megatron-core 0.16.1 is not the vendor's build, which has +mlu"]
    )


def test_enflames_streams_answer_to_cudas_name_and_its_rollout_does_not_compile(host):
    def use():
        import torch
        import torch_gcu  # noqa: F401
        from verl.plugin.platform import get_platform

        torch.gcu.Stream = type("Stream", (), {"__init__": lambda self: setattr(self, "gcu_stream", 0x7F00)})
        return get_platform().device_module.Stream().cuda_stream, get_platform().rollout_env_vars()

    host.runtime("gcu", 1)
    handle, variables = host.run(use).value
    assert (handle, variables["TORCHDYNAMO_DISABLE"], variables["TORCHGCU_INDUCTOR_ENABLE"]) == (
        0x7F00,
        "1",
        "0",
    )


def test_a_snapshot_of_the_policy_on_the_cpu_is_a_copy(host):
    def snapshot():
        import ranks
        import torch
        from torch.distributed.fsdp import fully_shard
        from verl.utils import distributed, fsdp_utils

        def on_rank(rank):
            distributed.initialize_global_process_group()
            layer = torch.nn.Linear(1, 1, bias=False)
            torch.nn.init.ones_(layer.weight)
            saved = fsdp_utils.fsdp2_sharded_save_to_cpu(fully_shard(layer))
            torch.nn.init.zeros_(layer.weight)
            fsdp_utils.fsdp2_sharded_load_from_cpu(layer, *saved)
            return layer.weight.full_tensor().item()

        return ranks.run(on_rank, 1)

    assert host.run(snapshot, VERL_PLATFORM="cpu").value == [1]


def pin_to_the_second_card(near):
    import ctypes
    import os
    import threading
    import types
    import uuid
    from pathlib import Path
    from unittest import mock

    import torch

    # The real pyzes, over a stand-in for the driver's library.
    with mock.patch("ctypes.CDLL"):
        import pyzes
    cards = [uuid.UUID(int=0xA), uuid.UUID(int=0xB)]

    def find(driver, wanted, card, is_tile, tile):
        card._obj.value = 1 + cards.index(uuid.UUID(bytes=bytes(wanted.id)))
        return 0

    def describe(card, properties):
        properties._obj.address.bus = 0x30 + 10 * (card.value - 1)
        return 0

    def drivers(count, handles):
        count._obj.value = 1
        return 0

    library = {"zesInit": lambda flags: 0, "zesDriverGet": drivers}
    library |= {"zesDriverGetDeviceByUuidExp": find, "zesDevicePciGetProperties": describe}
    pyzes.getFunctionPointerList = library.get
    assert ctypes.sizeof(pyzes.zes_uuid_t) == 16
    torch.xpu.get_device_properties = lambda index: types.SimpleNamespace(uuid=cards[index])

    from verl.utils.distributed import set_numa_affinity
    from verl_platforms import numa

    numa.PCI_DEVICES = Path.cwd()
    if near:
        Path("0000:3a:00.0").mkdir(exist_ok=True)
        Path("0000:3a:00.0/local_cpulist").write_text(f"{near}\n")
    earlier = threading.Thread(target=threading.Event().wait, daemon=True)
    earlier.start()
    torch.xpu.set_device(1)
    set_numa_affinity()
    return [sorted(os.sched_getaffinity(thread)) for thread in (0, earlier.native_id)]


@FULL
def test_an_intel_worker_keeps_to_the_allowed_cores_near_its_device(host):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("with one core there is nothing to choose")
    host.install("pyzes==0.1.3")
    host.runtime("xpu", 2)
    without_numa = host.run(pin_to_the_second_card, None)
    assert without_numa.value == [cores, cores]
    assert without_numa.warnings[0].startswith(
        "could not keep this worker on the cores near its device: FileNot"
    )
    assert host.run(pin_to_the_second_card, f"{cores[-1]},9000-9003").value == [cores[-1:]] * 2
    assert host.run(pin_to_the_second_card, "9000-9003").value == [cores, cores]


def test_vtune_gets_a_range_for_the_chosen_step_and_its_stages(host):
    def profile():
        import torch
        from verl.utils.profiler import DistProfiler, ProfilerConfig

        if not torch.profiler.itt.is_available():
            return None
        ranges, itt = [], torch.profiler.itt._itt
        push, pop = itt.rangePush, itt.rangePop
        itt.rangePush = lambda name: ranges.append(name) or push(name)
        itt.rangePop = lambda: ranges.append("end") or pop()

        class Worker:
            profiler = DistProfiler(0, ProfilerConfig(tool="vtune", enable=True, ranks=[0]))

            @DistProfiler.annotate(role="actor_update")
            def update(self):
                ranges.append("work")

        Worker().update()
        Worker.profiler.start(role="train", profile_step=2)
        Worker().update()
        Worker().update()
        Worker.profiler.stop()
        Worker.profiler.stop()
        return ranges

    ranges = host.run(profile, VERL_PLATFORM="intel").value
    if ranges is None:
        pytest.skip("this torch has no ITT")
    assert ranges == ["work", "step 2", *["actor_update", "work", "end"] * 2, "end"]


@FULL
def test_intels_veomni_engines_sum_and_free_their_cache(host):
    def use():
        import absent
        import fake_hardware

        absent.pretend("veomni")
        from verl.workers.engine import EngineRegistry, VeOmniEngine

        # verl's own part needs VeOmni.
        VeOmniEngine.forward_backward_batch = lambda self: 1 / 0
        engines = [
            EngineRegistry.get_engine_cls(model, "veomni") for model in ("language_model", "value_model")
        ]
        try:
            engines[0].__new__(engines[0]).forward_backward_batch()
        except ZeroDivisionError:
            return [
                [each.__name__ for each in engine.__mro__[1:4]] for engine in engines
            ], fake_hardware.calls

    host.runtime("xpu", 1)
    classes, calls = host.run(use).value
    mixins = ["EmptyCacheAfterBatch", "SumReduction"]
    assert classes == [[*mixins, "VeOmniEngineWithLMHead"], [*mixins, "VeOmniEngineWithValueHead"]]
    assert calls[-1] == ["empty_cache"]


@FULL
def test_the_tpus_torchtitan_engine_gives_the_model_few_shapes_and_clips_without_foreach(host):
    def use():
        import importlib
        import types
        from unittest import mock

        import absent
        import torch

        absent.pretend("torchtitan")
        # verl derives a dataclass from this one's Config.
        loaders = importlib.import_module("torchtitan.components.dataloader")
        loaders.BaseDataLoader = type("BaseDataLoader", (), {"Config": object})
        from verl.workers.engine import EngineRegistry
        from verl.workers.engine.torchtitan import transformer_impl, utils

        engine_class = EngineRegistry.get_engine_cls("language_model", "torchtitan")
        engine, seen = engine_class.__new__(engine_class), []

        def model(tokens, positions, attention_masks):
            seen.append([tokens.shape[1], attention_masks["cu_seq_q"].tolist()])
            return tokens[..., None].float()

        utils.VarlenMetadata = dict
        engine.module = [model]
        engine.parallel_dims = mock.Mock(cp_enabled=False, pp_enabled=False)
        engine.engine_config = types.SimpleNamespace(use_remove_padding=True, attn_type="varlen")
        for lengths in ([3, 4], [200, 100]):
            positions = torch.cat([torch.arange(length) for length in lengths])[None]
            inputs = {"inputs": positions + 1, "extra_inputs": {"positions": positions}, "extra_kwargs": {}}
            assert torch.equal(engine.model_forward_step(**inputs)[..., 0], positions + 1.0)

        clip = transformer_impl.dist_utils.clip_grad_norm_ = mock.Mock(return_value=torch.tensor(2.0))
        vars(engine).update(module=[], config=mock.Mock(), optimizer=mock.Mock())
        return seen, engine.optimizer_step(), clip.call_args.kwargs["foreach"]

    host.runtime("tpu", 1)
    assert host.run(use).value == [[[256, [0, 3, 7, 256]], [512, [0, 200, 300, 512]]], 2, False]


def test_the_shape_of_a_tpu_mesh(host):
    def shapes(cases):
        import os

        from verl_platforms.tpu.slices import topology

        found = []
        for chips, given in cases:
            os.environ["VERL_PLATFORMS_TPU_TOPOLOGY"] = given
            try:
                found.append(topology(chips))
            except ValueError as error:
                found.append(str(error))
        return found

    expected = {
        (1, ""): "1,1,1",
        (2, ""): "1,2,1",
        (8, ""): "2,4,1",
        (256, ""): "16,16,1",
        (8, "2,2,4 2,2,2"): "2,2,2",
        (6, ""): "platform tpu: 6 chips form no known mesh; give its shape in VERL_PLATFORMS_TPU_TOPOLOGY",
        (
            4,
            "2x2",
        ): "VERL_PLATFORMS_TPU_TOPOLOGY has 2x2; write shapes such as 2,2,4 with spaces between them",
    }
    assert host.run(shapes, list(expected)).value == list(expected.values())

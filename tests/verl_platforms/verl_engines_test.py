"""Engines through verl's own EngineRegistry, with the real Megatron; and Intel's sum reduction over gloo."""

import pytest

STOCK = {
    "language_model": {"fsdp": "FSDPEngineWithLMHead", "megatron": "MegatronEngineWithLMHead"},
    "value_model": {"fsdp": "FSDPEngineWithValueHead", "megatron": "MegatronEngineWithValueHead"},
}


def test_each_platform_has_six_engines_and_our_own_class_only_where_it_differs(host):
    def look_up():
        from verl.plugin.platform import PlatformRegistry, set_platform
        from verl.workers.engine import EngineRegistry

        found = {}
        for name in set(PlatformRegistry.registered_names()) - {"huawei"}:
            set_platform(PlatformRegistry.get(name)())
            found[name] = {
                f"{model} {backend}": [
                    each.__name__ for each in EngineRegistry.get_engine_cls(model, backend).__mro__
                ]
                for model in ("language_model", "value_model")
                for backend in ("fsdp", "fsdp2", "megatron")
            }
        keys = EngineRegistry._engines["value_model"]["megatron"]
        return found, [" ".join(key) for key in keys if isinstance(key, tuple)]

    host.with_megatron()
    outcome = host.run(look_up)
    found, keys = outcome.value
    assert outcome.warnings == []
    assert keys == [
        "xpu intel",
        "mlu cambricon",
        "gcu enflame",
        "musa moore_threads",
        "supa biren",
        "cuda flagos",
        "tpu google",
        "cpu cpu",
    ]
    assert len(found) == 12
    own = {"intel": ("Intel", "SumReduction"), "flagos": ("FlagOS", "FlagGems")}
    own |= {"tpu": ("Tpu", "SumReduction"), "cpu": ("Cpu", "OnTheCpu")}
    for name, engines in found.items():
        for use, classes in engines.items():
            model, backend = use.split()
            stock = STOCK[model][backend.removesuffix("2")]
            expected = [own[name][0] + stock, own[name][1], stock] if name in own else [stock]
            assert classes[: len(expected)] == expected, (name, use)


def test_verls_overrides_and_fallbacks_still_work(host):
    def look_up(cases):
        import os

        from verl.workers.engine import EngineRegistry

        found = []
        for device, vendor, backend in cases:
            os.environ.update(VERL_ENGINE_DEVICE=device, VERL_ENGINE_VENDOR=vendor)
            try:
                found.append(EngineRegistry.get_engine_cls("language_model", backend).__name__)
            except (ValueError, AssertionError) as error:
                found.append(type(error).__name__)
        return found

    expected = {
        ("", "", "fsdp"): "FSDPEngineWithLMHead",
        ("", "flagos", "fsdp"): "FlagOSFSDPEngineWithLMHead",
        ("", "mistyped", "fsdp"): "FSDPEngineWithLMHead",
        ("npu", "huawei", "fsdp"): "FSDPEngineWithLMHead",
        ("xpu", "intel", "fsdp2"): "IntelFSDPEngineWithLMHead",
        ("xpu", "mistyped", "fsdp2"): "ValueError",
        ("xpu", "intel", "megatron"): "AssertionError",
    }
    outcome = host.run(look_up, list(expected), VERL_PLATFORM="metax")
    assert (outcome.value, outcome.warnings) == (list(expected.values()), [])


def train():
    import sum_reduction_ranks

    return sum_reduction_ranks.run()


@pytest.mark.parametrize("vendor", ["intel", "cambricon"])
def test_intels_engine_only_sums_where_verls_own_averages(host, vendor):
    """Cambricon's engine is verl's own, and shows that the test can see an average."""
    device = {"intel": "xpu", "cambricon": "mlu"}[vendor]
    for seen in host.run(
        train, VERL_PLATFORM="cpu", VERL_ENGINE_DEVICE=device, VERL_ENGINE_VENDOR=vendor
    ).value:
        operation = "SUM" if vendor == "intel" else "AVG"
        assert seen["wrapped modules"] >= 3
        assert seen["gradient reductions"] == [operation] * seen["wrapped modules"]
        assert seen["gradient error"] < 1e-6
        assert seen["direct reductions"] == [operation] * 3 + ["MAX"]
        assert seen["direct results"] == {"loss": 1.5, "asynchronous": 1.5, "timing": 1.5, "maximum": 2.0}
        assert seen["subgroup"] == 1.0 + seen["rank"]


def test_intels_megatron_engine_and_a_torch_without_the_switch(host):
    def initialize():
        import torch
        from verl.utils import fsdp_utils
        from verl.workers.engine import EngineRegistry, MegatronEngine

        # verl's own part needs a device. It leaves a list of pipeline stages.
        MegatronEngine.__init__ = lambda self: None
        MegatronEngine.initialize = lambda self: vars(self).update(module=[torch.nn.Linear(1, 1)])
        engine = EngineRegistry.new("value_model", "megatron")
        replacements = {torch.distributed.all_reduce}
        for _ in range(2):
            engine.initialize()
            replacements.add(torch.distributed.all_reduce)
        fsdp_utils.FSDPModule = torch.nn.Linear
        try:
            engine.initialize()
        except RuntimeError as error:
            return len(replacements), str(error)

    host.with_megatron()
    versions_of_all_reduce, error = host.run(initialize, VERL_PLATFORM="intel").value
    assert versions_of_all_reduce == 2
    assert error.endswith("which oneCCL may abort on; use torch 2.8 or later, or the fsdp strategy")

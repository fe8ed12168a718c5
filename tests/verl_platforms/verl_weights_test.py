"""The checkpoint engines, through verl's own registry."""

import pytest

FULL = pytest.mark.full
# Five updates from a trainer of two ranks, while the rollout's workers come and go.
OUTCOMES = [
    ["sent"] * 5,
    ["gathered"] * 5,
    ["received", "received", "absent", "received", "received"],
    ["absent", "absent", "received", "absent", "received"],
]


def transfer(backend, options):
    import transfers

    return transfers.run(backend, options)


@pytest.mark.parametrize(
    ("platform", "backend", "options"),
    [
        ("cambricon", "cncl", {}),
        pytest.param("intel", "xccl", {"rebuild_group": True}, marks=FULL),
        pytest.param("musa", "mccl", {}, marks=FULL),
        pytest.param("biren", "bccl", {}, marks=FULL),
        pytest.param("enflame", "eccl", {}, marks=FULL),
        *(pytest.param(name, "nccl", {}, marks=FULL) for name in ("metax", "iluvatar", "flagos")),
    ],
)
def test_every_tensor_arrives_over_the_vendors_collectives(isolated_host, platform, backend, options):
    host = isolated_host
    outcome = host.run(transfer, backend, options, VERL_PLATFORM=platform, **host.stand_in(platform, 4))
    assert outcome.value == OUTCOMES
    assert sum(f"{backend} weights" in process["group"] for process in host.stand_in_log()) == 3


@FULL
@pytest.mark.parametrize("platform", ["cpu", "tpu"])
def test_every_tensor_arrives_through_the_host(isolated_host, platform):
    host = isolated_host
    stand_in = host.stand_in("tpu", 4) if platform == "tpu" else {}
    assert host.run(transfer, "collectives", {}, VERL_PLATFORM=platform, **stand_in).value == OUTCOMES


@FULL
def test_every_tensor_arrives_over_real_nixl(isolated_host):
    host = isolated_host
    host.install("nixl-cu13==1.5.2")
    # Cambricon's build is imported as `nixl`.
    host.module(
        "nixl", "import sys, nixl_cu13._api; __path__ = []; sys.modules['nixl._api'] = nixl_cu13._api"
    )
    variables = host.stand_in("cambricon", 4) | {"VERL_PLATFORM": "cambricon", "UCX_TLS": "tcp"}
    assert host.run(transfer, "cnixl", {"timeout_seconds": 120}, **variables).value == OUTCOMES


def test_the_names_of_each_platforms_engines(host):
    def look_up():
        from verl.checkpoint_engine import CheckpointEngineRegistry as Registry
        from verl.plugin.platform import PlatformRegistry, set_platform

        # verl has this one wherever cupy is installed.
        stock = Registry._registry | {"nccl": type("NCCLCheckpointEngine", (), {})}
        found = {}
        for name in ("nvidia", "metax", "intel", "tpu", "cambricon"):
            set_platform(PlatformRegistry.get(name)())
            Registry._registry = dict(stock)
            Registry.get("naive")
            ours = set(Registry._registry.items()) - set(stock.items())
            found[name] = {backend: engine.__name__.removesuffix("Engine") for backend, engine in ours}
        try:
            Registry.new("cnixl", bucket_size=1)
        except ImportError as error:
            return found, str(error)

    found, error = host.run(look_up).value
    assert found == {
        "nvidia": {},
        "metax": {"collectives": "Broadcast"},
        "intel": dict.fromkeys(["collectives", "nccl", "xccl"], "Broadcast"),
        "tpu": dict.fromkeys(["collectives", "nccl", "tpu", "tpu_dist"], "HostBroadcast"),
        "cambricon": dict.fromkeys(["collectives", "nccl", "cncl"], "Broadcast") | {"cnixl": "Nixl"},
    }
    assert error.startswith("this checkpoint engine needs the vendor's NIXL: ModuleNotFoundError")

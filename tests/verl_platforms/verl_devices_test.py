"""One device for each worker: the choice itself, and verl's worker groups under real Ray."""

import json

import pytest

FULL = pytest.mark.full
NOSET = "RAY_EXPERIMENTAL_NOSET_"

# The situation; then Ray's id, the mask that Ray found, the runtime's mask, and the devices that it sees;
# then the index to select and the device's name.
CHOICES = {
    "Ray has narrowed the runtime's mask": (["3", None, "3", 1], [0, "3"]),
    "Ray has narrowed a mask that the runtime ignores": (["3", None, "", 8], [3, "3"]),
    "the runtime read its mask before Ray narrowed it": (["3", None, "3", 8], [3, "3"]),
    "and a scheduler had set that mask": (["6", ["4", "6"], "6", 2], [1, "6"]),
    "NOSET, under a scheduler's mask": (["6", ["4", "6"], "4,6", 2], [1, "6"]),
    "a scheduler's mask that Ray does not read": (["1", None, "6,4", 2], [1, "4"]),
    "a scheduler's mask that only Ray reads": (["6", ["4", "6"], "", 8], [6, "6"]),
    "two masks that differ": (["1", ["0", "1"], "4,6", 2], [1, "6"]),
    "a scheduler's mask of one device": (["0", None, "5", 1], [0, "5"]),
    "a mask of tiles": (["1", None, "0.0,0.1", 2], [1, "0.1"]),
    "more declared than the mask lists": (
        ["1", None, "0", 1],
        "Ray hands out at least 2 devices on this node, but MASK is 0; "
        "declare only as many to Ray as the mask lists",
    ),
    "more declared than there are": (
        ["2", None, "", 2],
        "Ray gave this worker device 2, but the runtime sees 2 devices; "
        "check the driver, MASK and the number that was declared to Ray",
    ),
}


def test_the_choice_of_a_device(host):
    def choices(cases):
        import os

        from verl_platforms.ray.devices import choose

        found = {}
        for situation, (assigned, ray_devices, mask, count) in cases.items():
            os.environ["MASK"] = mask
            try:
                choice = choose(assigned, ray_devices, "MASK", count)
                found[situation] = [choice.index, choice.name]
            except RuntimeError as error:
                found[situation] = str(error)
        return found

    found = host.run(choices, {situation: given for situation, (given, _) in CHOICES.items()}).value
    assert found == {situation: expected for situation, (_, expected) in CHOICES.items()}


def test_settings_are_passed_to_ray_unless_the_submitted_job_has_them(host):
    def passed():
        from verl.trainer.constants_ppo import get_ppo_ray_runtime_env

        return get_ppo_ray_runtime_env()["env_vars"]

    settings = {"VERL_PLATFORM": "flagos", "USE_FLAGCX": "1", "TRAINING_FL_FLAGOS_BLACKLIST": "mm"}
    job = json.dumps({"runtime_env": {"env_vars": {"USE_FLAGGEMS": "1"}}})
    found = host.run(
        passed, **settings, USE_FLAGGEMS="1", FLAGCX_SOCKET_IFNAME="lo", RAY_JOB_CONFIG_JSON_ENV_VAR=job
    ).value
    assert settings.items() <= found.items()
    assert {"USE_FLAGGEMS", "FLAGCX_SOCKET_IFNAME", "HOME"}.isdisjoint(found)


def start_workers(nodes, job, pools):
    import cluster

    with cluster.running(nodes, job):
        import worker_groups

        return worker_groups.start(pools)


def workers(host, platform, nodes, pools=(2,)):
    stand_in = host.stand_in(platform, 8)
    job = {"VERL_PLATFORM": platform, "VERL_USE_EXTERNAL_MODULES": stand_in.pop("VERL_USE_EXTERNAL_MODULES")}
    return host.run(start_workers, nodes, job, pools, **stand_in).value


def gpus(**variables):
    return {"num_gpus": 2, "variables": variables}


@FULL
@pytest.mark.parametrize(
    ("platform", "node", "devices"),
    [
        pytest.param("cambricon", gpus(), ["0", "1"], id="declared GPUs"),
        pytest.param(
            "cambricon",
            {"resources": {"MLU": 2}, "variables": {"MLU_VISIBLE_DEVICES": "4,6"}},
            ["4", "6"],
            id="the vendor's resource, under a scheduler's mask",
        ),
        pytest.param(
            "metax",
            gpus(CUDA_VISIBLE_DEVICES="4,6", **{f"{NOSET}CUDA_VISIBLE_DEVICES": "1"}),
            ["4", "6"],
            id="NOSET, under a scheduler's mask",
        ),
        pytest.param(
            "musa",
            gpus(CUDA_VISIBLE_DEVICES="4,6", ROCR_VISIBLE_DEVICES="4,6"),
            ["4", "6"],
            id="Slurm's masks, which the runtime ignores",
        ),
    ],
)
def test_each_worker_and_its_colocated_server_have_their_own_device(isolated_host, platform, node, devices):
    [group] = workers(isolated_host, platform, [node])
    assert sorted(worker["device"] for worker in group) == devices
    for worker in group:
        assert worker["vLLM's mask"] == worker["SGLang's mask"] == worker["device"]
        assert worker["platform"] == platform


@FULL
def test_intel_workers_part_even_if_the_runtime_read_its_mask_before_ray_set_it(isolated_host):
    # With it, Ray finds Intel's devices and sets ZE_AFFINITY_MASK.
    dpctl = """
        from types import SimpleNamespace
        SyclContext = lambda kind: SimpleNamespace(device_count=2)
        SyclDevice = lambda kind: SimpleNamespace(name="Intel(R) Arc(TM) Pro B60")
    """
    isolated_host.module("dpctl", dpctl)
    [group] = workers(isolated_host, "intel", [gpus(STAND_IN_STARTED_EARLY="1")])
    assert sorted(worker["device"] for worker in group) == ["0", "1"]
    assert all(worker["variables"]["ZE_AFFINITY_MASK"] == worker["device"] for worker in group)


@FULL
def test_each_pool_of_tpu_chips_is_a_mesh_on_a_slice_of_its_own(isolated_host):
    nodes = [{"tpu": {"slice_name": name, "chips": 2}} for name in ("a", "b")]
    isolated_host.environment[f"{NOSET}TPU_VISIBLE_CHIPS"] = "1"
    groups = workers(isolated_host, "tpu", nodes, pools=(2, 2))
    assert [{worker["variables"]["TPU_NAME"] for worker in group} for group in groups] == [{"a"}, {"b"}]
    for group in groups:
        assert sorted(worker["device"] for worker in group) == ["0", "1"]
        addresses = [f"127.0.0.1:{worker['variables']['TPU_PROCESS_PORT']}" for worker in group]
        assert len(set(addresses)) == 2
        for worker in group:
            assert worker["variables"]["TPU_PROCESS_ADDRESSES"] == ",".join(addresses)
            assert worker["variables"]["TPU_HOST_BOUNDS"] == "1,2,1"


@FULL
def test_a_cluster_without_enough_devices_is_an_error_that_says_what_to_declare(isolated_host):
    message = "the job needs 2 of Ray's GPU resource, and the cluster has 0 free; ask for fewer, or declare"
    with pytest.raises(AssertionError, match=f"platform enflame: {message}"):
        workers(isolated_host, "enflame", [{}])

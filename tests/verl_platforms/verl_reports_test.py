"""What users of verl and of its reference plugin have reported, where no other file here covers it.

Cambricon's GRPO run that failed (flagos-ai/community#73) is in verl_grpo_test.py. oneCCL's average, which
aborts or divides twice (intel/torch-xpu-ops#2361 and #3020), is in verl_sft_test.py and verl_engines_test.py.
Ray's masks (verl-project/verl#6403 and #8145) are in verl_devices_test.py.
"""


def test_a_head_node_whose_runtime_raises_can_import_the_trainer(host):
    """verl-project/verl#7134"""

    def start():
        import verl.trainer.main_ppo  # noqa: F401
        from verl.utils.device import get_device_capability, get_vendor, is_device_available

        return get_vendor(), is_device_available(), get_device_capability()

    host.runtime("mlu", 0)
    host.setup.append("import torch, torch_mlu; torch.mlu.is_available = lambda: 1 / 0")
    assert host.run(start).value == ["cambricon", False, [None, None]]


def test_an_actor_without_a_device_does_not_fall_back_to_the_cpu(host):
    """verl-project/verl#6741"""

    def device():
        from verl.utils.device import get_device_name

        return get_device_name()

    assert host.run(device).value == "cuda"
    host.runtime("gcu", 0)
    assert host.run(device).value == "gcu"


def test_flops_are_counted_on_a_host_without_an_accelerator(host):
    """verl-project/verl#7790"""

    def count():
        import transformers
        from verl.utils.flops_counter import FlopsCounter

        return FlopsCounter(transformers.LlamaConfig()).estimate_flops([128], delta_time=1)

    achieved, promised = host.run(count, VERL_PLATFORM="cpu").value
    assert achieved > 1
    assert 0 < promised < float("inf")


def test_metax_looks_like_cuda_to_verl_and_ray(host):
    """verl-project/verl-omni#191"""

    def names():
        from verl.utils import device

        return (
            device.get_vendor(),
            device.get_device_name(),
            device.get_nccl_backend(),
            device.get_resource_name(),
        )

    host.runtime("cuda", 8)
    host.smi("mx-smi")
    assert host.run(names).value == ["metax", "cuda", "nccl", "GPU"]

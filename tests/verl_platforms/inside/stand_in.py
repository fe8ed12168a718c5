"""A vendor's runtime on which training runs: STAND_IN=mlu:4 gives a host with four devices of type mlu.

verl imports it through VERL_USE_EXTERNAL_MODULES. Tensors stay on the CPU and collectives go over gloo, so it
cannot tell a tensor that was left on the host. Like the real runtimes, it

- reads only its own mask, once: at the first call, or with STAND_IN_STARTED_EARLY before any is set;
- keeps a current device for each thread, which starts as 0;
- refuses a device that it does not see, and a backend that is not the vendor's;
- aborts on ReduceOp.AVG if it is Intel's, and lacks the functions that Enflame's and Google's lack.

Without Ray, it assumes that torch_tpu gives each process a chip.

Each process notes the devices and groups that it uses, in the folder STAND_IN_LOG.
"""

import functools
import json
import os
import sys
import threading
import types
from pathlib import Path

import fake_hardware
import tensordict
import torch
import torch.distributed as dist
from torch.distributed import device_mesh, distributed_c10d

# The device's backend, and its masks from the strongest to the weakest.
RUNTIMES = {
    "cuda": ("nccl", ["CUDA_VISIBLE_DEVICES"]),
    "gcu": ("eccl", ["TOPS_VISIBLE_DEVICES"]),
    "mlu": ("cncl", ["CN_VISIBLE_DEVICES", "MLU_VISIBLE_DEVICES"]),
    "musa": ("mccl", ["MUSA_VISIBLE_DEVICES"]),
    "supa": ("bccl", ["SUPA_VISIBLE_DEVICES"]),
    "tpu": ("tpu_dist", ["TPU_VISIBLE_CHIPS"]),
    "xpu": ("xccl", ["ZE_AFFINITY_MASK"]),
}
DEVICE, INSTALLED = os.environ["STAND_IN"].split(":")
BACKEND, MASKS = RUNTIMES[DEVICE]
# These would act on a device that they were told of, and the tensors are not on one.
LIBRARIES = {"torch", "transformers", "accelerate", "tensordict", "peft", "torchdata"}

real_device = torch.device
thread = threading.local()


def note(kind, value):
    _note(os.getpid(), kind, value)


@functools.cache
def _note(process, kind, value):
    with Path(os.environ["STAND_IN_LOG"], str(process)).open("a") as log:
        print(json.dumps([kind, value]), file=log)


def visible():
    # Tests fork their ranks, and each stands for a new process.
    return _visible(os.getpid())


@functools.cache
def _visible(process):
    installed = [str(number) for number in range(int(INSTALLED))]
    mask = next((os.environ[name] for name in MASKS if name in os.environ), None)
    # Under torchrun, a TPU process takes the chip of its rank.
    if DEVICE == "tpu" and mask is None:
        mask = os.environ.get("LOCAL_RANK")
    if "STAND_IN_STARTED_EARLY" in os.environ:
        mask = None
    return installed if mask is None else [name for name in mask.split(",") if name in installed]


def current_device():
    return getattr(thread, "device", 0)


def name_of(index):
    if not 0 <= index < len(visible()):
        raise RuntimeError(f"{DEVICE} error: invalid device ordinal {index}")
    return visible()[index]


def set_device(index):
    name_of(index)
    thread.device = index


def called_by_a_library():
    return sys._getframe(2).f_globals["__name__"].partition(".")[0] in LIBRARIES


def on_the_cpu(device):
    if isinstance(device, str) and device.partition(":")[0] == DEVICE:
        device = int(device.partition(":")[2] or current_device())
    if type(device) is not int:
        return device
    note("device", name_of(device))
    return "cpu"


def redirect(owner, name, position=None, keyword="device"):
    original = getattr(owner, name)

    @functools.wraps(original)
    def call(*args, **kwargs):
        if keyword in kwargs:
            kwargs[keyword] = on_the_cpu(kwargs[keyword])
        elif position is not None and len(args) > position:
            args = (*args[:position], on_the_cpu(args[position]), *args[position + 1 :])
        return original(*args, **kwargs)

    setattr(owner, name, call)


class DeviceType(type):
    def __instancecheck__(cls, value):
        return isinstance(value, real_device)

    def __call__(cls, kind, *index):
        if isinstance(kind, int) or not called_by_a_library():
            kind = on_the_cpu(kind)
        return real_device(kind, *index)


def add_runtime():
    functions = {
        "is_available": lambda: not called_by_a_library() and bool(visible()),
        "device_count": lambda: 0 if called_by_a_library() else len(visible()),
        "current_device": current_device,
        "synchronize": lambda *_: None,
    }
    if DEVICE != "tpu":
        memory = ["max_memory_allocated", "max_memory_reserved", "memory_allocated", "memory_reserved"]
        functions |= dict.fromkeys(memory, lambda *_: 0)
        idle = ["manual_seed", "manual_seed_all", "empty_cache", "set_rng_state", "cudart"]
        functions |= dict.fromkeys(idle + ["ipc_collect"] * (DEVICE != "gcu"), lambda *_: None)
        functions |= {
            "set_device": set_device,
            "mem_get_info": lambda *_: (1 << 30, 1 << 30),
            "get_device_name": lambda *_: f"stand-in {DEVICE}",
            "get_device_capability": lambda *_: (5, 0),
            "get_rng_state": lambda *_: torch.get_rng_state(),
        }
    if DEVICE not in ("cuda", "xpu"):
        fake_hardware.add_backend(DEVICE, 0)
        runtime = getattr(torch, DEVICE)
        for name in fake_hardware.device_functions(DEVICE, 0):
            vars(runtime).pop(name, None)
    vars(getattr(torch, DEVICE)).update(functions)
    if DEVICE == "cuda":
        torch.cuda.memory._set_allocator_settings = lambda text: None
        torch.cuda.profiler = types.SimpleNamespace(start=lambda: None, stop=lambda: None)


def add_tensors():
    # These look at torch's own functions and types when they are imported.
    import torch._dynamo
    import torch.distributed.fsdp

    # `with torch.device("meta")` acts on the functions that this finds at its first call.
    torch.utils._device._device_constructors()
    for name in ("arange", "as_tensor", "empty", "full", "ones", "tensor", "zeros"):
        redirect(torch, name)
    for owner in (torch.Tensor, torch.nn.Module, tensordict.TensorDictBase):
        redirect(owner, "to", 1)
    redirect(torch.nn.Module, "to_empty")
    redirect(torch.autocast, "__init__", 1, "device_type")
    redirect(device_mesh.DeviceMesh, "__init__", 1, "device_type")
    torch.Tensor.pin_memory = lambda tensor, *_, **__: tensor
    torch.distributed.fsdp._init_utils._check_module_states_for_sync_module_states = lambda states: None
    torch.device = DeviceType("device", (), {"__module__": "torch"})


def add_collectives():
    new_group = distributed_c10d._new_process_group_helper

    def over_gloo(size, rank, members, backend, store, group_name, **options):
        if backend in (BACKEND, f"cpu:gloo,{DEVICE}:{BACKEND}"):
            note("group", f"{BACKEND} {'weights' if group_name.startswith('weights') else 'training'}")
        elif backend != "cpu:gloo":
            raise RuntimeError(f"unknown backend {backend}")
        return new_group(size, rank, members, "cpu:gloo", store, group_name, **options)

    distributed_c10d._new_process_group_helper = over_gloo
    if DEVICE == "xpu":
        for name in {"allreduce", "_reduce_scatter_base", "reduce_scatter_single"} & set(
            dir(dist.ProcessGroup)
        ):
            refuse_averages(name)


def refuse_averages(name):
    method = getattr(dist.ProcessGroup, name)

    def call(group, *arguments):
        if arguments[-1].reduceOp.op.name == "AVG":
            raise RuntimeError("oneCCL: average operation is not supported for the scheduler path")
        return method(group, *arguments)

    setattr(dist.ProcessGroup, name, call)


add_tensors()
add_runtime()
add_collectives()

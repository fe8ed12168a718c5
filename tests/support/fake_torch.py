"""A tiny stand-in for torch, with the attributes by which builds tell one torch from another."""

from support.wheels import make_wheel


def make_fake_torch(folder, version="2.11.0", cuda="13.0", cxx11_abi=True, metadata="", local=True, **wheel):
    """Writes a torch wheel into `folder`, whose file:// URL can be `torch_index`; versions may share it.

    As on torch's own index, the version gets a label such as +cu130, unless `local` is false as on the
    default index. `cuda=None` gives a CPU build.
    """
    label = "cu" + "".join(cuda.split(".")[:2]) if cuda else "cpu"
    full_version = f"{version}+{label}"
    files = {
        "torch/__init__.py": (
            "from torch import _C, version\n"
            "__version__ = version.__version__\n"
            "def compiled_with_cxx11_abi():\n"
            "    return _C._GLIBCXX_USE_CXX11_ABI\n"
        ),
        "torch/version.py": f"__version__ = {full_version!r}\ncuda = {cuda!r}\n",
        "torch/_C.py": f"_GLIBCXX_USE_CXX11_ABI = {cxx11_abi!r}\n",
        "torch/include/torch/api.h": "inline const char* torch_header() { return __FILE__; }\n",
    }
    return make_wheel(
        folder, "torch", full_version if local else version, files=files, metadata=metadata, **wheel
    )

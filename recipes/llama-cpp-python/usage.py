"""Starts llama.cpp, and asks for its back ends. It needs CUDA's libraries and a driver, but no GPU."""

import ctypes
from pathlib import Path

import llama_cpp

llama_cpp.llama_backend_init()
ggml = ctypes.CDLL(str(Path(llama_cpp.__file__).parent / "lib/libggml.so"))
ggml.ggml_backend_reg_by_name.restype = ctypes.c_void_p
assert ggml.ggml_backend_reg_by_name(b"CUDA"), "it was built for the CPU alone"
print(llama_cpp.llama_print_system_info().decode())

"""Asks which kinds of model it can convert. It needs the package's dependencies."""

from megatron.bridge import AutoBridge

assert "LlamaForCausalLM" in AutoBridge.list_supported_models()
print("it has a bridge for Llama")

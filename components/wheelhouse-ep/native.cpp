// The Python module, and its CPU back end.

#include "bindings.hpp"

namespace wheelhouse::ep {
namespace {

nb::ndarray<nb::pytorch> as_integers(const Memory& memory, const std::vector<size_t>& shape,
                                     uint8_t item_bytes, std::optional<int> gpu) {
  const nb::capsule owner(new Block(memory.block),
                          [](void* block) noexcept { delete static_cast<Block*>(block); });
  const nb::dlpack::dtype type{static_cast<uint8_t>(nb::dlpack::dtype_code::Int),
                               static_cast<uint8_t>(8 * item_bytes), 1};
  return {memory.block.get(),
          shape.size(),
          shape.data(),
          owner,
          nullptr,
          type,
          gpu ? nb::device::cuda::value : nb::device::cpu::value,
          gpu.value_or(0)};
}

/// int32 [ranks + 1] on the handle's device: each source's first row, and then the number of rows.
Memory first_rows(const Handle& handle) {
  if (const auto* routes = std::get_if<std::shared_ptr<const cuda::Routes>>(&handle.routes)) {
    return {Block(*routes, reinterpret_cast<std::byte*>((*routes)->tables.first_row))};
  }
  const auto copy = std::make_shared<std::vector<int>>(handle.routes_for<CpuBuffer>()->first_row);
  return {Block(copy, reinterpret_cast<std::byte*>(copy->data()))};
}

void bind_options(nb::module_& module) {
  nb::class_<FabricOptions>(module, "FabricOptions")
      .def_rw("provider", &FabricOptions::provider)
      .def_rw("nic", &FabricOptions::nic)
      .def_rw("local_rank", &FabricOptions::local_rank)
      .def_rw("local_ranks", &FabricOptions::local_ranks)
      .def_rw("most_in_flight", &FabricOptions::most_in_flight)
      .def_rw("synchronous_writes", &FabricOptions::synchronous_writes)
      .def_rw("use_fences", &FabricOptions::use_fences);
  nb::class_<BufferOptions>(module, "Options")
      .def(nb::init<>())
      .def_rw("rank", &BufferOptions::rank)
      .def_rw("ranks", &BufferOptions::ranks)
      .def_rw("nvl_group_size", &BufferOptions::nvl_group_size)
      .def_rw("nvl_bytes", &BufferOptions::nvl_bytes)
      .def_rw("rdma_bytes", &BufferOptions::rdma_bytes)
      .def_rw("low_latency_mode", &BufferOptions::low_latency_mode)
      .def_rw("allow_nvlink_for_low_latency", &BufferOptions::allow_nvlink_for_low_latency)
      .def_rw("enable_shrink", &BufferOptions::enable_shrink)
      .def_rw("is_elastic", &BufferOptions::is_elastic)
      .def_rw("timeout", &BufferOptions::timeout)
      .def_rw("fabric", &BufferOptions::fabric);
}

void bind_cpu(nb::module_& module) {
  bind_buffer<CpuBuffer>(module, "Buffer")
      .def("__init__",
           [](CpuBuffer* self, const BufferOptions& options, const nb::callable& all_gather) {
             new (self) CpuBuffer(for_python(options), gathering_with(all_gather));
           })
      .def("allocate",
           [](const CpuBuffer& self, size_t size) { return Memory{self.mesh().results().allocate(size)}; })
      .def("local_buffer",
           [](const CpuBuffer& self, bool rdma) {
             return part_of(self.mesh().region(), self.mesh().layout(), rdma);
           })
      .def("describe_network", [](const CpuBuffer& self) {
        Network* network = self.mesh().network();
        return network == nullptr
                   ? ""
                   : network->use([](const Transport& transport) { return transport.describe(); });
      });
}

void bind(nb::module_& module) {
  // Tensors and buffers that are alive at exit are normal here.
  nb::set_leak_warnings(false);
  nb::enum_<Quantization>(module, "Quantization")
      .value("none", Quantization::none)
      .value("fp8", Quantization::fp8)
      .value("fp8_power_of_two", Quantization::fp8_power_of_two)
      .value("fp8_ue8m0", Quantization::fp8_ue8m0);
  nb::class_<Memory>(module, "Memory")
      .def("as_integers", as_integers, nb::arg(), nb::arg(), nb::arg().none() = nb::none())
      .def_prop_ro("tensor", [](const Memory& memory) { return tensor_behind(memory.block); })
      .def_prop_ro("is_last_reference", [](const Memory& memory) { return memory.block.use_count() == 1; })
      .def("read", [](const Memory& memory, size_t size) { return nb::bytes(memory.block.get(), size); });
  nb::class_<Handle>(module, "Handle")
      .def_prop_ro(
          "tensors",
          [](const Handle& handle) {
            nb::list tensors;
            if (const auto* routes = std::get_if<std::shared_ptr<const cuda::Routes>>(&handle.routes)) {
              for (const Block& block : (*routes)->memory) {
                tensors.append(tensor_behind(block));
              }
            }
            return tensors;
          })
      .def_prop_ro("first_rows", first_rows)
      .def_prop_ro("tokens", [](const Handle& handle) { return handle.summary().tokens; })
      .def_prop_ro("rows", [](const Handle& handle) { return handle.summary().result_rows; });
  bind_options(module);
  bind_cpu(module);
  bind_cuda(module);

  module.def("nvl_size_hint", [](int ranks, int lanes, size_t bytes, size_t slots, size_t pooled_rows) {
    return nvl_size_hint({ranks, lanes}, bytes, slots, pooled_rows);
  });
  module.def("rdma_size_hint", [](int ranks, int lanes, size_t bytes, size_t slots) {
    return rdma_size_hint({ranks, lanes}, bytes, slots);
  });
  module.def("low_latency_size_hint", low_latency_size_hint);
  module.def("instruction_set", [] { return row_math().name; });
}

}  // namespace
}  // namespace wheelhouse::ep

NB_MODULE(_native, module) { wheelhouse::ep::bind(module); }

// The CUDA back end for Python. Its streams and its results' memory are torch's.

#include "bindings.hpp"

namespace wheelhouse::ep {
namespace {

/// A reference that may be dropped without the GIL.
using Kept = std::shared_ptr<nb::object>;

Kept keep(nb::object object) {
  return {new nb::object(std::move(object)), [](const nb::object* kept) {
            const nb::gil_scoped_acquire gil;
            delete kept;
          }};
}

struct TensorOwner {
  Kept tensor;

  void operator()(std::byte* /*memory*/) const {}
};

void create(CudaBuffer* self, const BufferOptions& options, int gpu, int proxies,
            bool allow_device_registration, const nb::callable& gather) {
  const nb::gil_scoped_release without_gil;
  const AllGather all_gather = gathering_with(gather);
  // Not before the ranks have met, so that all of them learn if one has no usable GPU.
  const auto open = [gpu] { return cuda::open_runtime(gpu); };
  new (self) CudaBuffer(
      for_python(options),
      {.open_runtime = open, .proxies = proxies, .allow_device_registration = allow_device_registration},
      all_gather);
}

void place(CudaBuffer& self, uintptr_t stream, int sms, const nb::callable& allocate,
           const nb::callable& may_use_pool) {
  // NOLINTBEGIN(performance-no-int-to-ptr): torch gives streams and addresses as integers.
  self.place({reinterpret_cast<cuda::Stream>(stream), sms,
              [kept = keep(allocate)](size_t size) {
                const nb::gil_scoped_acquire gil;
                const nb::object tensor = (*kept)(size);
                return Block(reinterpret_cast<std::byte*>(nb::cast<uintptr_t>(tensor.attr("data_ptr")())),
                             TensorOwner{keep(tensor)});
              },
              [kept = keep(may_use_pool)] {
                const nb::gil_scoped_acquire gil;
                return nb::cast<bool>((*kept)());
              }});
  // NOLINTEND(performance-no-int-to-ptr)
}

std::optional<Memory> unless_null(Block block) {
  return block ? std::optional(Memory{std::move(block)}) : std::nullopt;
}

}  // namespace

nb::object tensor_behind(const Block& block) {
  const auto* owner = std::get_deleter<TensorOwner>(block);
  return owner == nullptr ? nb::none() : *owner->tensor;
}

void bind_cuda(nb::module_& module) {
  bind_buffer<CudaBuffer>(module, "CudaBuffer")
      .def("__init__", create)
      .def("place", place)
      .def("allocate_shared",
           [](CudaBuffer& self, size_t size) { return unless_null(self.allocate_shared(size)); })
      .def("next_combine_buffer",
           [](CudaBuffer& self, Shape shape) {
             return unless_null(self.next_combine_buffer({shape[0], shape[1], shape[2]}));
           })
      .def("receive_due", &CudaBuffer::receive_due, WithoutGil())
      .def("check", &CudaBuffer::check)
      .def("local_buffer",
           [](const CudaBuffer& self, bool rdma) {
             const cuda::Memory& region = rdma ? self.mesh().network_region() : self.mesh().region();
             return std::tuple(part_of(region.block(), self.mesh().layout(), rdma),
                               region.kind() == cuda::MemoryKind::device);
           })
      .def("describe_network", [](const CudaBuffer& self) { return self.mesh().describe_network(); });
  module.def("has_cuda_kernels", cuda::has_kernels);
}

}  // namespace wheelhouse::ep

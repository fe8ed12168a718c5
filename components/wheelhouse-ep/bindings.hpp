#pragma once

// What both back ends look like from Python. Arrays come and go through DLPack, so nothing here knows of
// torch. Their devices, shapes and types have been checked in deep_ep/; floating-point types that DLPack may
// lack arrive as integers.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <variant>

#include "core/error.hpp"
#include "cpu/buffer.hpp"
#include "cuda/buffer.hpp"

namespace nb = nanobind;

namespace wheelhouse::ep {

using Array = nb::ndarray<>;
using OptionalArray = std::optional<Array>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using Shape = std::array<int, 3>;

/// A result whose shape and type Python knows.
struct Memory {
  Block block;
};

struct Handle {
  std::variant<std::shared_ptr<const Routes>, std::shared_ptr<const cuda::Routes>> routes;

  const RouteSummary& summary() const {
    return std::visit([](const auto& each) -> const RouteSummary& { return *each; }, routes);
  }

  template <typename Buffer>
  std::shared_ptr<const typename Buffer::Handle> routes_for() const {
    const auto* own = std::get_if<std::shared_ptr<const typename Buffer::Handle>>(&routes);
    return own != nullptr ? *own
                          : throw InvalidArgument("the handle is that of a buffer on another kind of device");
  }
};

template <typename Value>
Value* data(const Array& array) {
  return static_cast<Value*>(array.data());
}

template <typename Value>
Value* data(const OptionalArray& array) {
  return array ? data<Value>(*array) : nullptr;
}

inline int extent(const Array& array, size_t dimension) {
  if (array.shape(dimension) > INT32_MAX / 8) {
    throw InvalidArgument("a tensor's dimension of ", array.shape(dimension), " is too large");
  }
  return static_cast<int>(array.shape(dimension));
}

inline TopK topk_of(const Array& ids) { return {data<const int64_t>(ids), extent(ids, 0), extent(ids, 1)}; }

inline Payload payload_of(const Array& values, const OptionalArray& scales) {
  Payload payload{data<const std::byte>(values), extent(values, 0),
                  extent(values, 1) * static_cast<int>(values.itemsize())};
  if (scales) {
    payload.scales = data<const std::byte>(scales);
    payload.scale_count = extent(*scales, 1);
    payload.scale_token_stride = scales->stride(0);
    payload.scale_stride = scales->stride(1);
  }
  return payload;
}

template <typename Routes>
auto as_results(const DispatchedWith<Routes>& result) {
  const auto& [values, scales, ids, weights] = result.fields;
  return std::tuple(std::array{Memory{values}, Memory{scales}, Memory{ids}, Memory{weights}},
                    result.slots_per_local_expert, Handle{result.routes});
}

/// With Ctrl-C, and with fall-backs as warnings, which Python shows once each.
inline BufferOptions for_python(BufferOptions options) {
  options.warn = [](const std::string& words) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_WarnEx(PyExc_RuntimeWarning, text("wheelhouse-ep: ", words).c_str(), 1) != 0) {
      throw nb::python_error();
    }
  };
  options.check_interrupt = [] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
  };
  return options;
}

/// Takes the GIL for each call.
inline AllGather gathering_with(const nb::callable& all_gather) {
  return [&all_gather](const std::string& ours) {
    const nb::gil_scoped_acquire gil;
    std::vector<std::string> all;
    for (const nb::handle each : all_gather(nb::bytes(ours.data(), ours.size()))) {
      const auto bytes = nb::cast<nb::bytes>(each);
      all.emplace_back(bytes.c_str(), bytes.size());
    }
    return all;
  };
}

template <typename Buffer>
void bind_high_throughput(nb::class_<Buffer>& buffer) {
  using nb::arg;
  buffer.def("count_routes", [](Buffer& self, const Array& ids, const Array& per_rank, const Array& per_group,
                                const Array& per_expert, const Array& in_rank) {
    self.count_routes(
        topk_of(ids), extent(per_expert, 0),
        {data<int32_t>(per_rank), data<int32_t>(per_group), data<int32_t>(per_expert), data<bool>(in_rank)});
  });
  buffer.def(
      "dispatch",
      [](Buffer& self, const Array& values, const OptionalArray& scales, const Array& in_rank,
         const Array& per_expert, const OptionalArray& ids, const OptionalArray& weights, int alignment,
         int worst_tokens) {
        return as_results(
            self.dispatch(payload_of(values, scales),
                          {data<const bool>(in_rank), data<const int32_t>(per_expert), extent(per_expert, 0),
                           ids ? std::optional(topk_of(*ids)) : std::nullopt, data<const float>(weights),
                           alignment, worst_tokens}));
      },
      arg(), arg().none(), arg(), arg(), arg().none(), arg().none(), arg(), arg(), WithoutGil());
  buffer.def(
      "dispatch_again",
      [](Buffer& self, const Array& values, const OptionalArray& scales, const Handle& handle) {
        return as_results(self.dispatch(payload_of(values, scales), handle.routes_for<Buffer>()));
      },
      arg(), arg().none(), arg(), WithoutGil());
  buffer.def(
      "combine",
      [](Buffer& self, const Array& values, const OptionalArray& weights, const std::vector<Array>& biases,
         const Handle& handle) {
        CombineInput input{
            data<const Bf16>(values),   extent(values, 0),
            extent(values, 1),          weights ? std::optional(extent(*weights, 1)) : std::nullopt,
            data<const float>(weights), {}};
        for (const Array& bias : biases) {
          input.biases.push_back(data<const Bf16>(bias));
        }
        const Combined result = self.combine(input, *handle.routes_for<Buffer>());
        return std::tuple(Memory{result.values}, Memory{result.weights});
      },
      arg(), arg().none(), arg(), arg(), WithoutGil());
}

template <typename Buffer>
void bind_low_latency(nb::class_<Buffer>& buffer) {
  using nb::arg;
  buffer.def(
      "low_latency_dispatch",
      [](Buffer& self, Shape shape, const Array& values, const Array& ids, Quantization quantization,
         const OptionalArray& cumulative) {
        LowLatencyDispatched out;
        const auto receipt = self.low_latency_dispatch({{shape[0], shape[1], shape[2]},
                                                        data<const Bf16>(values),
                                                        topk_of(ids),
                                                        quantization,
                                                        data<int32_t>(cumulative)},
                                                       out);
        return std::tuple(receipt, std::array{Memory{out.values}, Memory{out.scales}, Memory{out.counts},
                                              Memory{out.source_tokens}, Memory{out.ranges}});
      },
      arg(), arg(), arg(), arg(), arg().none(), WithoutGil());
  buffer.def(
      "low_latency_combine",
      [](Buffer& self, Shape shape, const Array& values, const Array& source_tokens, const Array& ranges,
         const Array& ids, const Array& weights, const Array& out) {
        return self.low_latency_combine({{shape[0], shape[1], shape[2]},
                                         data<const Bf16>(values),
                                         data<const int32_t>(source_tokens),
                                         data<const int64_t>(ranges),
                                         topk_of(ids),
                                         data<const float>(weights),
                                         data<Bf16>(out)});
      },
      WithoutGil());
  buffer.def("receive", &Buffer::receive, WithoutGil())
      .def("resynchronize", &Buffer::resynchronize, WithoutGil())
      .def("set_masked", &Buffer::set_masked, WithoutGil())
      .def("clear_masks", &Buffer::clear_masks, WithoutGil())
      .def("copy_masks", [](Buffer& self, const Array& out) { self.copy_masks(data<int32_t>(out)); });
}

template <typename Buffer>
void bind_membership(nb::class_<Buffer>& buffer) {
  buffer
      .def("card",
           [](Buffer& self) {
             const std::string card = self.card();
             return nb::bytes(card.data(), card.size());
           })
      .def("admit",
           [](Buffer& self, int peer, const nb::bytes& bytes) {
             const std::string card(bytes.c_str(), bytes.size());
             const nb::gil_scoped_release without_gil;
             return self.admit(peer, card);
           })
      .def("connect", &Buffer::connect, WithoutGil())
      .def("disconnect", &Buffer::disconnect, WithoutGil())
      .def("is_connected", &Buffer::is_connected);
}

template <typename Buffer>
nb::class_<Buffer> bind_buffer(nb::module_& module, const char* name) {
  nb::class_<Buffer> buffer(module, name);
  buffer.def("destroy", &Buffer::destroy, WithoutGil());
  bind_high_throughput(buffer);
  bind_low_latency(buffer);
  bind_membership(buffer);
  return buffer;
}

inline Memory part_of(const Block& region, const Layout& layout, bool rdma) {
  return {Block(region, region.get() + (rdma ? layout.rdma_buffer() : layout.nvl_buffer()).offset)};
}

void bind_cuda(nb::module_& module);

/// The tensor that an allocation of the CUDA back end is, or None.
nb::object tensor_behind(const Block& block);

}  // namespace wheelhouse::ep

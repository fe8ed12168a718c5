#include "fabric/endpoint.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>

#include <array>
#include <cstring>

#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

/// With a plain completion, cxi promises only that the target's NIC has the data.
constexpr uint64_t kWhenVisible = FI_COMPLETION | FI_DELIVERY_COMPLETE;
/// cxi gives keys below 100 its fastest kind of region.
constexpr uint64_t kRegionKey = 1;
constexpr uint64_t kOperandKey = 2;
/// FI_OPT_CUDA_API_PERMITTED, which headers before 1.18 lack.
constexpr int kCudaApiPermitted = 10;

/// The start of cxi's table of domain extensions, whose header only sites with Slingshot have.
struct CxiDomainExtensions {
  void (*read_counter)();
  void (*topology)();
  int (*enable_hybrid_descriptors)(fid* domain, bool is_enabled);
};
/// The first version of that table with hybrid descriptors.
constexpr const char* kCxiDomainExtensions = "dom_ops_v3";

/// What a rank publishes. The endpoint's own name, of any length, follows it.
struct EndpointCard {
  std::array<char, 32> provider;
  uint64_t key;
  uint64_t base;
  uint64_t size;
};

}  // namespace

template <typename Object, typename Open>
Endpoint::Owned<Object> Endpoint::open(const char* call, const Open& open_into) {
  Object* object = nullptr;
  library_.check(open_into(&object), call);
  return Owned<Object>(object);
}

Endpoint::Endpoint(const Libfabric& library, const FabricOptions& options, const FabricMemory& memory)
    : library_(library),
      memory_(memory),
      info_(choose_provider(library, options, memory.device.has_value())) {
  fabric_ = open<fid_fabric>("fi_fabric",
                             [&](auto out) { return library.fabric(info_->fabric_attr, out, nullptr); });
  domain_ = open<fid_domain>("fi_domain (on Slingshot, it needs the launcher's SLINGSHOT_VNIS)",
                             [&](auto out) { return fi_domain(fabric_.get(), info_.get(), out, nullptr); });
  if (is_provider("cxi")) {
    make_cxi_use_descriptors();
  } else if (options.provider.empty()) {
    fall_backs_.emplace_back(
        "the network is TCP, which is slow, because libfabric offers no cxi; on Slingshot, load the site's "
        "libfabric, and elsewhere choose a provider with WHEELHOUSE_EP_PROVIDER");
  }
  fi_cq_attr queue{.size = std::max<size_t>(4 * options.most_in_flight, 1024),
                   .format = FI_CQ_FORMAT_CONTEXT};
  completions_ =
      open<fid_cq>("fi_cq_open", [&](auto out) { return fi_cq_open(domain_.get(), &queue, out, nullptr); });
  fi_av_attr table{.type = info_->domain_attr->av_type};
  addresses_ =
      open<fid_av>("fi_av_open", [&](auto out) { return fi_av_open(domain_.get(), &table, out, nullptr); });
  endpoint_ = open<fid_ep>("fi_endpoint",
                           [&](auto out) { return fi_endpoint(domain_.get(), info_.get(), out, nullptr); });
  library.check(fi_ep_bind(endpoint_.get(), &completions_->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
  library.check(fi_ep_bind(endpoint_.get(), &addresses_->fid, 0), "fi_ep_bind");
  if (memory.device) {
    forbid_cuda_calls();
  }
  library.check(fi_enable(endpoint_.get()), "fi_enable");

  // Some providers offer atomics and then have none, and a cxi driver setting can remove this very one.
  if (size_t count = 0; fi_atomicvalid(endpoint_.get(), FI_UINT64, FI_SUM, &count) != 0 || count == 0) {
    throw Failure("there is no 64-bit atomic add on ", describe());
  }
  region_ = register_memory(memory, FI_WRITE | FI_REMOTE_WRITE | FI_REMOTE_READ, kRegionKey);

  // As many as completions, since an atomic to a peer that was given up on may keep its operand for ever.
  register_operands(queue.size);
}

// Otherwise cxi looks the source of every operation up, and registers it if its cache has not got it. An
// endpoint takes the mode from its domain when it is opened.
void Endpoint::make_cxi_use_descriptors() {
  void* table = nullptr;
  if (fi_open_ops(&domain_->fid, kCxiDomainExtensions, 0, &table, nullptr) != 0 ||
      static_cast<CxiDomainExtensions*>(table)->enable_hybrid_descriptors(&domain_->fid, true) != 0) {
    fall_backs_.emplace_back(
        "cxi registers the source of each write itself, which is slower, because it has no hybrid "
        "descriptor mode; load a newer libfabric");
  }
}

void Endpoint::register_operands(size_t count) {
  const size_t size = whole_pages(count * sizeof(uint64_t));
  operands_.reset(static_cast<uint64_t*>(std::aligned_alloc(page_size(), size)));
  if (!operands_) {
    throw std::bad_alloc();
  }
  for (size_t index = 0; index < count; ++index) {
    free_operands_.push_back(operands_.get() + index);
  }
  operand_region_ =
      register_memory({reinterpret_cast<std::byte*>(operands_.get()), size, {}}, FI_WRITE, kOperandKey);
}

// A cudaMemcpy of the provider's would queue behind the very kernel that waits for its data.
void Endpoint::forbid_cuda_calls() {
  const bool is_permitted = false;
  const int status =
      fi_setopt(&endpoint_->fid, FI_OPT_ENDPOINT, kCudaApiPermitted, &is_permitted, sizeof(is_permitted));
  if (status == -FI_EOPNOTSUPP && is_provider("cxi")) {
    throw Failure(
        "cxi refuses FI_OPT_CUDA_API_PERMITTED=false, as it does without GDRCopy; load the gdrdrv module, "
        "use a libfabric that is built with GDRCopy, and set FI_HMEM_CUDA_USE_GDRCOPY=1");
  }
  // A cxi that is older than the option copies only the writes that kSmallestDeviceWrite avoids.
  if (status != -FI_ENOPROTOOPT || !is_provider("cxi")) {
    library_.check(status, "fi_setopt(FI_OPT_CUDA_API_PERMITTED)");
  }
}

Endpoint::Owned<fid_mr> Endpoint::register_memory(const FabricMemory& memory, uint64_t access, uint64_t key) {
  const iovec extent{memory.data, memory.size};
  fi_mr_attr attributes{};
  attributes.mr_iov = &extent;
  attributes.iov_count = 1;
  attributes.access = access;
  attributes.requested_key = key;
  attributes.iface = memory.device ? FI_HMEM_CUDA : FI_HMEM_SYSTEM;
  attributes.device.cuda = memory.device.value_or(0);
  auto region = open<fid_mr>("fi_mr_regattr",
                             [&](auto out) { return fi_mr_regattr(domain_.get(), &attributes, 0, out); });
  if (has_mode(FI_MR_ENDPOINT)) {
    library_.check(fi_mr_bind(region.get(), &endpoint_->fid, 0), "fi_mr_bind");
    library_.check(fi_mr_enable(region.get()), "fi_mr_enable");
  }
  return region;
}

std::string Endpoint::describe() const {
  const uint32_t version = library_.version();
  return text(info_->fabric_attr->prov_name, " on ", info_->domain_attr->name, ", libfabric ",
              FI_MAJOR(version), ".", FI_MINOR(version));
}

std::string Endpoint::address() const {
  EndpointCard card{.provider = {},
                    .key = fi_mr_key(region_.get()),
                    .base = has_mode(FI_MR_VIRT_ADDR) ? reinterpret_cast<uintptr_t>(memory_.data) : 0,
                    .size = memory_.size};
  std::string_view(info_->fabric_attr->prov_name).copy(card.provider.data(), card.provider.size() - 1);
  std::array<char, 512> name{};
  size_t length = name.size();
  library_.check(fi_getname(&endpoint_->fid, name.data(), &length), "fi_getname");
  return std::string(reinterpret_cast<const char*>(&card), sizeof(card)).append(name.data(), length);
}

Remote Endpoint::add_remote(const std::string& address) {
  EndpointCard card{};
  if (address.size() <= sizeof(card)) {
    throw InvalidArgument("a rank published no address");
  }
  std::memcpy(&card, address.data(), sizeof(card));
  card.provider.back() = '\0';
  if (!address.starts_with(std::string_view(this->address()).substr(0, card.provider.size()))) {
    throw InvalidArgument("this rank uses the provider ", info_->fabric_attr->prov_name,
                          ", and another uses ", card.provider.data());
  }
  Remote remote{.key = card.key, .base = card.base, .size = card.size};
  const int inserted =
      fi_av_insert(addresses_.get(), address.c_str() + sizeof(card), 1, &remote.address, 0, nullptr);
  library_.check(inserted == 0 ? -FI_EADDRNOTAVAIL : inserted, "fi_av_insert");
  return remote;
}

ssize_t Endpoint::write(const Remote& remote, size_t local_offset, size_t remote_offset, size_t size,
                        fi_context2* context) {
  const iovec source{memory_.data + local_offset, size};
  void* descriptor = fi_mr_desc(region_.get());
  const fi_rma_iov target{remote.base + remote_offset, size, remote.key};
  const fi_msg_rma message{&source, &descriptor, 1, remote.address, &target, 1, context, 0};
  return fi_writemsg(endpoint_.get(), &message, kWhenVisible);
}

ssize_t Endpoint::add(const Remote& remote, size_t remote_offset, uint64_t amount, bool fenced,
                      fi_context2* context) {
  if (free_operands_.empty()) {
    return -FI_EAGAIN;
  }
  *free_operands_.back() = amount;
  const fi_ioc operand{free_operands_.back(), 1};
  void* descriptor = fi_mr_desc(operand_region_.get());
  const fi_rma_ioc target{remote.base + remote_offset, 1, remote.key};
  const fi_msg_atomic message{&operand, &descriptor, 1,      remote.address, &target,
                              1,        FI_UINT64,   FI_SUM, context,        0};
  // libfabric 1.17's shm loses some of the atomics that ask for FI_DELIVERY_COMPLETE. It keeps their order
  // anyway.
  const uint64_t completion = is_provider("shm") ? FI_COMPLETION : kWhenVisible;
  const ssize_t status = fi_atomicmsg(endpoint_.get(), &message, completion | (fenced ? FI_FENCE : 0));
  if (status == 0) {
    operand_of_context_[context] = free_operands_.back();
    free_operands_.pop_back();
  }
  return status;
}

Completion Endpoint::completion_of(void* context, std::string error) {
  if (const auto entry = operand_of_context_.extract(context)) {
    free_operands_.push_back(entry.mapped());
  }
  return {static_cast<fi_context2*>(context), std::move(error)};
}

std::vector<Completion> Endpoint::read_completions() {
  std::array<fi_cq_entry, 64> entries;
  const ssize_t count = fi_cq_read(completions_.get(), entries.data(), entries.size());
  if (count == -FI_EAGAIN) {
    return {};
  }
  if (count == -FI_EAVAIL) {
    fi_cq_err_entry error{};
    if (fi_cq_readerr(completions_.get(), &error, 0) != 1) {
      return {};
    }
    return {completion_of(error.op_context, explain(-std::abs(error.err)))};
  }
  library_.check(count, "fi_cq_read");
  std::vector<Completion> completions(count);
  for (ssize_t index = 0; index < count; ++index) {
    completions[index] = completion_of(entries.at(index).op_context, "");
  }
  return completions;
}

}  // namespace wheelhouse::ep

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_rma.h>

#include <cstring>

#include "kernels/strict_cxi_network.hpp"

namespace wheelhouse::ep {
namespace {

using Network = StrictCxi::Network;

constexpr int kRegistrationMode = FI_MR_ENDPOINT | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
/// So that neither a name nor an address is a rank, or a position.
constexpr uint64_t kNameMask = 0x5AFE'C0DE'0000'0A5A;
constexpr uint64_t kAddressBase = 1000;

/// Every kind of libfabric object in one. The fid is first, so libfabric's pointers are pointers to this.
struct Object {
  union {
    fid base;
    fid_fabric fabric;
    fid_domain domain;
    fid_cq queue;
    fid_av addresses;
    fid_ep endpoint;
    fid_mr region;
  };
  Network* network;
  Object* parent;
  int dependants;
  CxiEndpoint* state;
  size_t index;
  iovec memory;
  bool is_target;
  bool is_on_gpu;
  bool uses_descriptors;
  uint64_t caps;
};

/// An object, with its network locked.
class Locked {
 public:
  explicit Locked(void* object) : object_(static_cast<Object*>(object)), lock_(object_->network->mutex) {}
  Object* operator->() const { return object_; }
  Object* get() const { return object_; }
  Network& network() const { return *object_->network; }

 private:
  Object* object_;
  std::scoped_lock<std::mutex> lock_;
};

int close_object(fid* handle) {
  const Locked object(handle);
  const bool is_endpoint = handle->fclass == FI_CLASS_EP;
  if (object->dependants > 0 || (is_endpoint && object->state->bound_regions > 0)) {
    return object.network().refuse("an object was closed while in use", FI_EBUSY);
  }
  if (is_endpoint) {
    object->state->is_open = false;
  } else if (handle->fclass == FI_CLASS_MR && object->state != nullptr) {
    --object->state->bound_regions;
    object->state->region = object->is_target ? iovec{} : object->state->region;
  }
  if (object->parent != nullptr) {
    --object->parent->dependants;
  }
  --object.network().open_objects;
  delete object.get();
  return 0;
}

int bind_object(fid* handle, fid* other, uint64_t /*flags*/) {
  const Locked object(handle);
  auto* bound = reinterpret_cast<Object*>(other);
  if (handle->fclass == FI_CLASS_MR) {
    object->state = bound->state;
    ++object->state->bound_regions;
    object->state->region = object->is_target ? object->memory : object->state->region;
  } else {
    bound->state = object->state;
  }
  return 0;
}

int enable_object(fid* handle, int /*command*/, void* /*argument*/) {
  const Locked object(handle);
  if (handle->fclass == FI_CLASS_MR) {
    if (object->state == nullptr) {
      return object.network().refuse("a region was enabled before it was bound");
    }
    object->region.key = object.network().random() | uint64_t{1} << 62;
    if (object->is_target) {
      object->state->key = object->region.key;
      object->state->is_region_enabled = true;
      object->state->is_region_on_gpu = object->is_on_gpu;
    }
  }
  return 0;
}

int enable_hybrid_descriptors(fid* handle, bool is_enabled) {
  Locked(handle)->uses_descriptors = is_enabled;
  return 0;
}

int open_extensions(fid* handle, const char* name, uint64_t /*flags*/, void** out, void* /*context*/) {
  // The first two are for counters and for the topology.
  static std::array<int (*)(fid*, bool), 3> table{nullptr, nullptr, enable_hybrid_descriptors};
  const Locked domain(handle);
  if (handle->fclass != FI_CLASS_DOMAIN || !domain.network().behaviour.has_hybrid_descriptors ||
      std::string_view(name) < "dom_ops_v3" || std::string_view(name) > "dom_ops_v6") {
    return -FI_EINVAL;
  }
  *out = static_cast<void*>(table.data());
  return 0;
}

Object* make(Network& network, Object* parent, size_t kind) {
  static fi_ops operations{.size = sizeof(fi_ops),
                           .close = close_object,
                           .bind = bind_object,
                           .control = enable_object,
                           .ops_open = open_extensions};
  auto* object = new Object{};
  object->base = {kind, nullptr, &operations};
  object->network = &network;
  object->parent = parent;
  ++network.open_objects;
  if (parent != nullptr) {
    ++parent->dependants;
  }
  return object;
}

ssize_t read_queue(fid_cq* handle, void* entries, size_t room) {
  const Locked queue(handle);
  queue.network().progress(*queue->state);
  auto& completions = queue->state->completions;
  size_t count = 0;
  for (; count < room && !completions.empty() && completions.back().second == 0 && !queue.network().chance(3);
       ++count) {
    static_cast<fi_cq_entry*>(entries)[count].op_context = completions.back().first;
    completions.pop_back();
  }
  if (count > 0) {
    return static_cast<ssize_t>(count);
  }
  return !completions.empty() && completions.back().second != 0 ? -FI_EAVAIL : -FI_EAGAIN;
}

ssize_t read_error(fid_cq* handle, fi_cq_err_entry* entry, uint64_t /*flags*/) {
  const Locked queue(handle);
  std::tie(entry->op_context, entry->err) = queue->state->completions.back();
  queue->state->completions.pop_back();
  return 1;
}

int open_queue(fid_domain* handle, fi_cq_attr* /*attributes*/, fid_cq** out, void* /*context*/) {
  static fi_ops_cq operations{.size = sizeof(fi_ops_cq), .read = read_queue, .readerr = read_error};
  const Locked domain(handle);
  *out = &make(domain.network(), domain.get(), FI_CLASS_CQ)->queue;
  (*out)->ops = &operations;
  return 0;
}

int insert_address(fid_av* /*handle*/, const void* name, size_t /*count*/, fi_addr_t* out, uint64_t /*flags*/,
                   void* /*context*/) {
  std::memcpy(out, name, sizeof(*out));
  *out = (*out ^ kNameMask) + kAddressBase;
  return 1;
}

int open_addresses(fid_domain* handle, fi_av_attr* /*attributes*/, fid_av** out, void* /*context*/) {
  static fi_ops_av operations{.size = sizeof(fi_ops_av), .insert = insert_address};
  const Locked domain(handle);
  *out = &make(domain.network(), domain.get(), FI_CLASS_AV)->addresses;
  (*out)->ops = &operations;
  return 0;
}

int get_name(fid* handle, void* name, size_t* length) {
  const uint64_t value = Locked(handle)->index ^ kNameMask;
  std::memcpy(name, &value, *length = sizeof(value));
  return 0;
}

/// In the hybrid mode, cxi takes a descriptor on trust.
bool can_read(const Locked& endpoint, const void* descriptor, const void* source, size_t size) {
  if (!endpoint->state->uses_descriptors) {
    ++endpoint.network().ignored_descriptors;
    return true;
  }
  const iovec region = static_cast<const Object*>(descriptor)->memory;
  const size_t offset = reinterpret_cast<uintptr_t>(source) - reinterpret_cast<uintptr_t>(region.iov_base);
  return offset <= region.iov_len && size <= region.iov_len - offset;
}

ssize_t write_message(fid_ep* handle, const fi_msg_rma* message, uint64_t flags) {
  const Locked endpoint(handle);
  if (message->desc == nullptr || *message->desc == nullptr || message->iov_count != 1 ||
      !can_read(endpoint, *message->desc, message->msg_iov->iov_base, message->msg_iov->iov_len)) {
    return endpoint.network().refuse("a write without its descriptor, or in several parts");
  }
  return endpoint.network().post(
      *endpoint->state, {message->addr - kAddressBase, message->rma_iov->key, message->rma_iov->addr,
                         static_cast<const std::byte*>(message->msg_iov->iov_base), message->msg_iov->iov_len,
                         flags, message->context});
}

ssize_t atomic_message(fid_ep* handle, const fi_msg_atomic* message, uint64_t flags) {
  const Locked endpoint(handle);
  if (message->datatype != FI_UINT64 || message->op != FI_SUM || *message->desc == nullptr ||
      !can_read(endpoint, *message->desc, message->msg_iov->addr, sizeof(uint64_t))) {
    return endpoint.network().refuse("an atomic other than a 64-bit add from registered memory");
  }
  return endpoint.network().post(
      *endpoint->state, {message->addr - kAddressBase, message->rma_iov->key, message->rma_iov->addr, nullptr,
                         0, flags, message->context, static_cast<const uint64_t*>(message->msg_iov->addr)});
}

int is_atomic_valid(fid_ep* handle, fi_datatype /*type*/, fi_op /*operation*/, size_t* count) {
  *count = 1;
  return Locked(handle).network().behaviour.has_atomic_sum ? 0 : -FI_EOPNOTSUPP;
}

int set_option(fid* handle, int /*level*/, int name, const void* value, size_t /*size*/) {
  constexpr int cuda_api_permitted = 10;
  const Locked endpoint(handle);
  const StrictCxi::Behaviour& behaviour = endpoint.network().behaviour;
  const bool needs_gdrcopy = name == cuda_api_permitted && !*static_cast<const bool*>(value);
  return needs_gdrcopy && !behaviour.has_gdrcopy ? -FI_EOPNOTSUPP : behaviour.option_status;
}

int open_endpoint(fid_domain* handle, fi_info* info, fid_ep** out, void* /*context*/) {
  static fi_ops_ep setting{.size = sizeof(fi_ops_ep), .setopt = set_option};
  static fi_ops_cm naming{.size = sizeof(fi_ops_cm), .getname = get_name};
  static fi_ops_rma writing{.size = sizeof(fi_ops_rma), .writemsg = write_message};
  static fi_ops_atomic adding{
      .size = sizeof(fi_ops_atomic), .writemsg = atomic_message, .writevalid = is_atomic_valid};
  const Locked domain(handle);
  Object* object = make(domain.network(), domain.get(), FI_CLASS_EP);
  object->index = domain.network().endpoints.size();
  object->state = &domain.network().endpoints.emplace_back(
      CxiEndpoint{.caps = info->caps, .uses_descriptors = domain->uses_descriptors});
  *out = &object->endpoint;
  (*out)->ops = &setting;
  (*out)->cm = &naming;
  (*out)->rma = &writing;
  (*out)->atomic = &adding;
  return 0;
}

int register_region(fid* handle, const fi_mr_attr* attributes, uint64_t /*flags*/, fid_mr** out) {
  const Locked domain(handle);
  const bool is_device = attributes->iface == FI_HMEM_CUDA;
  if (attributes->iov_count != 1 || (is_device && (domain->caps & FI_HMEM) == 0)) {
    return domain.network().refuse("a region in several parts, or GPU memory without FI_HMEM");
  }
  const iovec& memory = *attributes->mr_iov;
  if (!is_device && domain.network().behaviour.is_fork_safe &&
      (reinterpret_cast<uintptr_t>(memory.iov_base) | memory.iov_len) % getpagesize() != 0) {
    return domain.network().refuse("host memory that is not whole pages, under CXI_FORK_SAFE");
  }
  Object* object = make(domain.network(), domain.get(), FI_CLASS_MR);
  object->is_on_gpu = is_device;
  object->memory = memory;
  object->is_target = (attributes->access & FI_REMOTE_WRITE) != 0;
  if (object->is_target) {
    domain.network().registrations.push_back(is_device ? std::optional(attributes->device.cuda)
                                                       : std::nullopt);
  }
  *out = &object->region;
  (*out)->mem_desc = object;
  (*out)->key = FI_KEY_NOTAVAIL;
  return 0;
}

int open_domain(fid_fabric* handle, fi_info* info, fid_domain** out, void* /*context*/) {
  static fi_ops_domain opening{.size = sizeof(fi_ops_domain),
                               .av_open = open_addresses,
                               .cq_open = open_queue,
                               .endpoint = open_endpoint};
  static fi_ops_mr registering{.size = sizeof(fi_ops_mr), .regattr = register_region};
  const Locked fabric(handle);
  Object* object = make(fabric.network(), fabric.get(), FI_CLASS_DOMAIN);
  object->caps = info->caps;
  *out = &object->domain;
  (*out)->ops = &opening;
  (*out)->mr = &registering;
  return 0;
}

int list_nics(const Network& network, const fi_info& hints, fi_info** out) {
  const fi_domain_attr& wanted = *hints.domain_attr;
  if (std::strcmp(hints.fabric_attr->prov_name, "cxi") != 0 || hints.ep_attr->type != FI_EP_RDM ||
      (wanted.mr_mode & kRegistrationMode) != kRegistrationMode || wanted.threading == FI_THREAD_ENDPOINT) {
    return -FI_ENODATA;
  }
  for (const std::string& nic : network.behaviour.nics) {
    fi_info* info = *out = network.library.dupinfo(&hints);
    info->mode = 0;
    info->domain_attr->name = strdup(nic.c_str());
    info->domain_attr->mr_mode = kRegistrationMode;
    info->ep_attr->max_msg_size = network.behaviour.largest_message;
    out = &info->next;
  }
  return 0;
}

}  // namespace

StrictCxi::StrictCxi(Behaviour behaviour) : network_(std::make_unique<Network>(std::move(behaviour))) {
  Network& network = *network_;
  // The real library still allocates descriptions and words errors.
  network.library = Libfabric::load();
  network.library.getinfo = [&](uint32_t, const char*, const char*, uint64_t, const fi_info* hints,
                                fi_info** out) { return list_nics(network, *hints, out); };
  network.library.fabric = [&](fi_fabric_attr*, fid_fabric** out, void*) {
    static fi_ops_fabric operations{.size = sizeof(fi_ops_fabric), .domain = open_domain};
    const std::scoped_lock lock(network.mutex);
    *out = &make(network, nullptr, FI_CLASS_FABRIC)->fabric;
    (*out)->ops = &operations;
    return 0;
  };
}

StrictCxi::~StrictCxi() = default;

const Libfabric& StrictCxi::library() const { return network_->library; }

void StrictCxi::set_link(const void* region, Link link) {
  const std::scoped_lock lock(network_->mutex);
  for (CxiEndpoint& endpoint : network_->endpoints) {
    endpoint.link = endpoint.region.iov_base == region ? link : endpoint.link;
  }
}

void StrictCxi::delay_write_to(std::optional<size_t> offset) {
  const std::scoped_lock lock(network_->mutex);
  network_->delayed_offset = offset;
}

std::vector<std::string> StrictCxi::violations() const {
  std::vector<std::string> violations = network_->violations;
  if (network_->open_objects > 0) {
    violations.emplace_back("objects are still open");
  }
  return violations;
}

size_t StrictCxi::most_in_flight() const { return network_->most_in_flight; }
size_t StrictCxi::ignored_descriptors() const { return network_->ignored_descriptors; }
std::vector<std::optional<int>> StrictCxi::registrations() const { return network_->registrations; }

}  // namespace wheelhouse::ep

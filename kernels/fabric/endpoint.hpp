#pragma once

#include <rdma/fi_endpoint.h>

#include <cstdlib>
#include <optional>
#include <unordered_map>

#include "fabric/provider.hpp"

namespace wheelhouse::ep {

/// A peer's endpoint and region.
struct Remote {
  fi_addr_t address = FI_ADDR_UNSPEC;
  uint64_t key = 0;
  /// What to add to an offset: 0, or the region's address where the provider wants those.
  uint64_t base = 0;
  uint64_t size = 0;
};

struct Completion {
  fi_context2* context = nullptr;
  /// Empty if it succeeded.
  std::string error;
};

/// libfabric's objects for one rank: an enabled endpoint with one registered region. It keeps no queue.
class Endpoint {
 public:
  Endpoint(const Libfabric& library, const FabricOptions& options, const FabricMemory& memory);

  std::string describe() const;
  const std::vector<std::string>& fall_backs() const { return fall_backs_; }
  std::string address() const;
  Remote add_remote(const std::string& address);
  size_t largest_write() const { return info_->ep_attr->max_msg_size; }

  // These complete only when the target can see the result. They return what libfabric returns, -FI_EAGAIN
  // included.

  ssize_t write(const Remote& remote, size_t local_offset, size_t remote_offset, size_t size,
                fi_context2* context);
  ssize_t add(const Remote& remote, size_t remote_offset, uint64_t amount, bool fenced, fi_context2* context);

  /// Also drives the provider's progress.
  std::vector<Completion> read_completions();
  std::string explain(ssize_t status) const { return library_.strerror(static_cast<int>(-status)); }

 private:
  struct Closer {
    template <typename Object>
    void operator()(Object* object) const {
      fi_close(&object->fid);
    }
  };
  struct Freer {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <typename Object>
  using Owned = std::unique_ptr<Object, Closer>;

  template <typename Object, typename Open>
  Owned<Object> open(const char* call, const Open& open_into);
  bool is_provider(std::string_view name) const { return info_->fabric_attr->prov_name == name; }
  void make_cxi_use_descriptors();
  void forbid_cuda_calls();
  void register_operands(size_t count);
  Owned<fid_mr> register_memory(const FabricMemory& memory, uint64_t access, uint64_t key);
  Completion completion_of(void* context, std::string error);
  bool has_mode(int bit) const { return (info_->domain_attr->mr_mode & bit) != 0; }

  const Libfabric& library_;
  FabricMemory memory_;
  FabricInfo info_;
  std::vector<std::string> fall_backs_;
  /// What atomics add, in registered memory until they complete. ofi_rxm never completes one that is
  /// injected.
  std::unique_ptr<uint64_t, Freer> operands_;
  std::vector<uint64_t*> free_operands_;
  std::unordered_map<const void*, uint64_t*> operand_of_context_;
  // They close from the last to the first, which is the order that cxi demands.
  Owned<fid_fabric> fabric_;
  Owned<fid_domain> domain_;
  Owned<fid_cq> completions_;
  Owned<fid_av> addresses_;
  Owned<fid_ep> endpoint_;
  Owned<fid_mr> region_;
  Owned<fid_mr> operand_region_;
};

}  // namespace wheelhouse::ep

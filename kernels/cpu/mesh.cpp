#include "cpu/mesh.hpp"

#include <unistd.h>

#include <cstring>
#include <tuple>

#include "cpu/waiting.hpp"

namespace wheelhouse::ep {
namespace {

using Ticket = SharedMemory::Ticket;

constexpr const char* kBackEnd = "device=cpu";
/// Larger than any page size in use.
constexpr size_t kPoolAlignment = size_t{1} << 21;

size_t physical_memory() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE); }

Ticket ticket_in(const std::string& bytes) {
  Ticket ticket;
  std::memcpy(&ticket, bytes.data(), sizeof(ticket));
  return ticket;
}

}  // namespace

Mesh::Mesh(BufferOptions options, const AllGather& all_gather)
    : options_(std::move(options)),
      topology_(agree_on_options(options_, kBackEnd, all_gather)),
      layout_(topology_, options_.nvl_bytes, options_.rdma_bytes),
      memories_(topology_.ranks()),
      traffic_(topology_.ranks()) {
  const std::vector<std::string> hosts = gather_hosts(options_, all_gather);
  const Mappings mappings = share_memory(all_gather);
  has_unmapped_pair_ = mappings.has_unmapped_pair();
  if (needs_network(options_, mappings)) {
    std::unique_ptr<Transport> transport = connect_all(all_gather, topology_.ranks(), [&] {
      return options_.open_fabric(fabric_options_among(options_, hosts),
                                  {local(0), whole_pages(layout_.size()), std::nullopt});
    });
    std::ranges::for_each(transport->fall_backs(), options_.warn);
    network_ = std::make_unique<Network>(std::move(transport));
  }
  if (has_unmapped_pair_) {
    options_.warn(mappings.warning);
  }
}

Mappings Mesh::share_memory(const AllGather& all_gather) {
  const std::vector<std::string> tickets = gather_step(all_gather, topology_.ranks(), [&] {
    const Extent pool{round_up(layout_.size(), kPoolAlignment),
                      options_.result_pool_bytes.value_or(physical_memory())};
    memories_[rank()] = SharedMemory::create(pool.end());
    results_ = std::make_shared<ResultPool>(memories_[rank()], pool);
    return ticket();
  });
  identity_ = ticket_in(tickets[0]).nonce;
  return map_group(options_, all_gather, *this, tickets);
}

std::string Mesh::ticket() const {
  return {reinterpret_cast<const char*>(&memories_[rank()]->ticket()), sizeof(Ticket)};
}

std::string Mesh::map(int peer, const std::string& memory) {
  memories_[peer] = SharedMemory::open(ticket_in(memory));
  return memories_[peer] ? ""
                         : "one cannot open the other's /proc/PID/fd; run them as one user, in the same PID "
                           "and user namespaces";
}

Card Mesh::card() const {
  Card card{rank(), text(options_.shared(), " ", kBackEnd), own_host(options_), ticket()};
  if (network_) {
    card.addresses = {network_->use([](const Transport& transport) { return transport.address(); })};
  }
  return card;
}

void Mesh::link(int peer, const Card& theirs) {
  if (network_) {
    network_->use(
        [&](Transport& transport) { connect_one(transport, topology_.ranks(), peer, theirs.addresses[0]); });
  }
  for (const Extent counters : counters_of_pair(layout_, peer)) {
    for (size_t word = counters.offset; word < counters.end(); word += sizeof(uint64_t)) {
      counter(word) = 0;
    }
  }
}

void Mesh::unlink(int peer) {
  if (network_) {
    std::ignore = await_quiet(*this, options_.longest_parting(), {peer});
    network_->use([&](Transport& transport) { transport.abandon(peer); });
  }
}

Path Mesh::low_latency_path_to(int peer) const {
  return peer == rank() || options_.allow_nvlink_for_low_latency ? path_to(peer) : Path::network;
}

void Mesh::deliver(int peer, Path path, size_t destination, size_t staging, size_t size) {
  if (path == Path::shared_memory) {
    traffic_[peer].shared_memory_bytes += size;
    return;
  }
  traffic_[peer].network_bytes += size;
  network_->use([&](Transport& transport) { transport.write(peer, staging, destination, size); });
}

void Mesh::signal(int peer, Path path, size_t counter, uint64_t amount) {
  if (path == Path::shared_memory) {
    counter_at(remote(peer, counter)).fetch_add(amount, std::memory_order_release);
    return;
  }
  network_->use([&](Transport& transport) {
    transport.signal(peer, counter, amount);
    transport.poll();
  });
}

}  // namespace wheelhouse::ep

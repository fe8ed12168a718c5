// Takes the place of libfabric's transport in a build without USE_CXI.

#include "core/error.hpp"
#include "fabric/transport.hpp"

namespace wheelhouse::ep {

std::unique_ptr<Transport> open_transport(const FabricOptions& /*options*/, const FabricMemory& /*memory*/) {
  throw Failure("ranks that share no memory need the libfabric transport, and this build has USE_CXI off");
}

}  // namespace wheelhouse::ep

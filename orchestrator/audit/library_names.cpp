#include "audit/library_names.hpp"

#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string_view stem_of(std::string_view name) { return split_once(name, ".so").first; }

}  // namespace

bool is_library_name(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789.") + 1).ends_with(".so");
}

bool is_system_library(std::string_view name) {
  return name.starts_with("ld-linux") ||
         is_one_of(stem_of(name),
                   {"libc", "libm", "libmvec", "libdl", "librt", "libutil", "libpthread", "libresolv", "libz",
                    "libgcc_s", "libnsl", "libstdc++", "libatomic", "libanl"});
}

bool is_desktop_library(std::string_view name) {
  return is_one_of(stem_of(name), {"libX11", "libXext", "libXrender", "libICE", "libSM", "libGL", "libexpat",
                                   "libglib-2.0", "libgobject-2.0", "libgthread-2.0"});
}

bool is_driver_library(std::string_view name) {
  return name.starts_with("libcuda.so") || name.starts_with("libnvidia-");
}

bool is_cuda_library(std::string_view name) {
  return std::ranges::any_of(
      split_words(
          "cublas cudart cudnn cufft cufile cupti curand cusolver cusparse cutensor nccl npp nvJitLink "
          "nvjpeg nvrtc nvshmem nvToolsExt nvvm"),
      [&](const std::string& start) { return name.starts_with("lib" + start); });
}

bool is_torch_library(std::string_view name) {
  return name.starts_with("libtorch") || name.starts_with("libc10");
}

}  // namespace wheelhouse

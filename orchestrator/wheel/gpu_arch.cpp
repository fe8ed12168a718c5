#include "wheel/gpu_arch.hpp"

#include "os/error.hpp"
#include "os/text.hpp"
#include "wheel/known_gpus.hpp"

namespace wheelhouse {
namespace {

std::string advice_on_gpu(const std::string& item) {
  for (const KnownGpu& gpu : kKnownGpus) {
    if (to_lower(replace_all(gpu.name, " ", "")) == to_lower(item)) {
      return fmt::format("write its compute capability, {}", gpu.capability.text());
    }
  }
  return "write compute capabilities such as 8.0, 9.0a or 12.0+PTX";
}

GpuRequest parse_request(const std::string& item) {
  GpuRequest request;
  std::string_view rest = item;
  if (to_lower(rest).ends_with("ptx")) {
    request.with_ptx = true;
    rest.remove_suffix(3);
    rest.remove_suffix(rest.ends_with('+') ? 1 : 0);
  }
  if (rest.ends_with('a') || rest.ends_with('f')) {
    request.arch.suffix = rest.back();
    rest.remove_suffix(1);
  }
  const bool dot_is_in_place = rest.size() >= 2 && rest.find('.') == rest.size() - 2;
  const auto number = parse_unsigned(dot_is_in_place ? replace_all(rest, ".", "") : std::string(rest));
  if (!number || *number < 30 || *number > 999) {
    throw Error("'{}' is not a GPU architecture; {}", item, advice_on_gpu(item));
  }
  request.arch.major = static_cast<int>(*number / 10);
  request.arch.minor = static_cast<int>(*number % 10);
  return request;
}

}  // namespace

std::string GpuArch::text() const {
  return fmt::format("{}.{}{}", major, minor, suffix == 0 ? "" : std::string(1, suffix));
}

GpuArch parse_gpu_arch(const std::string& text) {
  const GpuRequest request = parse_request(text);
  if (request.with_ptx) {
    throw Error("'{}' is more than a GPU architecture; write {}", text, request.arch.text());
  }
  return request.arch;
}

GpuList parse_gpu_list(std::string_view text) {
  std::map<GpuArch, bool> wants_ptx;
  for (const std::string& item : split_words(text, ";, \t\r\n")) {
    const GpuRequest request = parse_request(item);
    wants_ptx[request.arch] |= request.with_ptx;
  }
  GpuList requests;
  requests.reserve(wants_ptx.size());
  for (const auto& [arch, with_ptx] : wants_ptx) {
    requests.push_back({arch, with_ptx});
  }
  return requests;
}

std::string format_gpu_list(const GpuList& requests) {
  return join(collect(requests,
                      [](const GpuRequest& request) {
                        return request.arch.text() + (request.with_ptx ? "+PTX" : "");
                      }),
              ";");
}

std::string format_ptx_sources(const PtxSources& sources) {
  std::vector<std::string> items;
  for (const auto& [gpu, source] : sources) {
    items.push_back(fmt::format("{} from {}", gpu.text(), source.text()));
  }
  return join(items, ", ");
}

}  // namespace wheelhouse

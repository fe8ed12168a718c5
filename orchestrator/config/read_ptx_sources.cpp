#include "config/readers.hpp"

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Pair = std::pair<GpuArch, GpuArch>;

GpuArch plain_gpu(std::string_view text) {
  const GpuArch gpu = parse_gpu_arch(std::string(trim(text)));
  if (gpu.suffix != 0) {
    throw Error("{} has instructions of its own, so it can neither give nor take PTX; remove this pair",
                gpu.text());
  }
  return gpu;
}

Pair read_pair(const YamlNode& node) {
  if (node.kind != YamlNode::Kind::scalar) {
    throw Error(R"(name the one GPU from whose PTX {} is made, as in "9.0": "8.0")", node.key);
  }
  const GpuArch gpu = plain_gpu(node.key);
  const GpuArch source = plain_gpu(node.text);
  if (source == gpu) {
    throw Error("{} is made from its own PTX anyway; remove this pair", gpu.text());
  }
  if (source > gpu) {
    throw Error(
        R"(PTX for {0} cannot be assembled for the older {1}; the newer GPU comes first: "{0}": "{1}")",
        source.text(), gpu.text());
  }
  return {gpu, source};
}

/// Reports a pair that cannot be read, or that `use` throws an Error for, at its place.
void for_each_pair(const Fields& fields, const std::function<void(const GpuArch&, const GpuArch&)>& use) {
  for (const YamlNode* node : fields.items("ptx_from")) {
    try {
      const auto [gpu, source] = read_pair(*node);
      use(gpu, source);
    } catch (const Error& error) {
      fields.problems().add(node->key_position, "ptx_from: {}", error.what());
    }
  }
}

}  // namespace

PtxSources read_ptx_sources(const Fields& fields) {
  PtxSources sources;
  for_each_pair(fields, [&](const GpuArch& gpu, const GpuArch& source) {
    if (!sources.emplace(gpu, source).second) {
      throw Error("{} is named twice; keep one", gpu.text());
    }
  });
  for_each_pair(fields, [&](const GpuArch& gpu, const GpuArch& source) {
    if (sources.contains(source)) {
      throw Error(R"({0} is itself made from {1}'s PTX, and so has none to give; write "{2}": "{1}")",
                  source.text(), sources.at(source).text(), gpu.text());
    }
  });
  return sources;
}

void check_ptx_sources_are_listed(const Fields& fields, const Settings& settings, const CpuArch& arch) {
  const std::string list = settings.gpu_archs.empty() ? "empty" : format_gpu_list(settings.gpu_archs);
  for_each_pair(fields, [&](const GpuArch& gpu, const GpuArch& source) {
    for (const GpuArch& named : {gpu, source}) {
      if (std::ranges::count(settings.gpu_archs, named, &GpuRequest::arch) == 0) {
        throw Error(
            "{0} is not in torch_cuda_arch_list, which on {1} is {2}; add it there, or remove this pair "
            "(arch_overrides.{1} can have a ptx_from of its own)",
            named.text(), arch, list);
      }
    }
  });
}

}  // namespace wheelhouse

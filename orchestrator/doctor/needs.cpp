#include "doctor/needs.hpp"

#include "audit/checks.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

std::string_view leading_number(std::string_view text) {
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return text.substr(0, text.find_last_not_of('.') + 1);
}

/// The number in "torch2.8" or "torch.2.8".
std::string number_after(std::string_view word, std::string_view text) {
  const std::string_view rest = split_once(text, word).second;
  return std::string(leading_number(rest.substr(rest.starts_with('.') ? 1 : 0)));
}

/// "130" and "13.0" give "13.0", and "12" stays.
std::string dotted_cuda(const std::string& label) {
  const std::string first = split(label, '.').front();
  return first.size() == 3 ? fmt::format("{}.{}", first.substr(0, 2), first.back()) : major_minor(label);
}

/// The lowest of its tags. Empty if one of them asks for none.
std::string glibc_of_tag(const std::string& platform) {
  std::string lowest;
  for (const std::string& tag : split(platform, '.')) {
    const std::string glibc = promised_glibc(tag);
    if (glibc.empty()) {
      return "";
    }
    lowest = lowest.empty() || is_newer(lowest, glibc) ? glibc : lowest;
  }
  return lowest;
}

/// Reads labels such as +cu130 and +cu12torch2.8cxx11abiTRUE.
WheelNeeds needs_of_name(const WheelName& name) {
  const std::string label = to_lower(split_once(name.version_text, "+").second);
  WheelNeeds needs{
      .name = name, .tag_glibc = glibc_of_tag(name.platform), .cuda = dotted_cuda(number_after("cu", label))};
  if (const std::string torch = number_after("torch", label); contains(torch, ".")) {
    needs.torch = torch;
  }
  if (contains(label, "cxx11abi")) {
    needs.cxx11_abi = contains(label, "cxx11abitrue");
  }
  return needs;
}

void add_code(WheelNeeds& needs, GpuCodeKind kind, const std::vector<std::string>& archs) try {
  for (const GpuRequest& request : parse_gpu_list(join(archs, ";"))) {
    needs.gpu_code[""].push_back({kind, request.arch});
  }
} catch (const Error& error) {
  throw Error("the index's wheels.json cannot be read for {}: {}", needs.name.text(), error.what());
}

}  // namespace

WheelNeeds needs_of(const ListedWheel& wheel, const std::optional<Stack>& stack) {
  WheelNeeds needs = needs_of_name(WheelName::parse(wheel.file_name));
  needs.requires_python = wheel.requires_python;
  if (const auto& origin = wheel.origin; origin && origin->audited) {
    needs.component = origin->component;
    needs.glibc = origin->glibc;
    needs.host = origin->host;
    needs.cuda = origin->cuda;
    needs.torch = origin->torch;
    needs.cxx11_abi = origin->cxx11_abi;
    add_code(needs, GpuCodeKind::cubin, origin->gpu_archs);
    add_code(needs, GpuCodeKind::ptx, origin->ptx_archs);
  } else if (stack && !needs.name.fits_any_platform()) {
    needs.cuda = stack->cuda;
    needs.torch = stack->torch;
  }
  return needs;
}

WheelNeeds needs_of(const WheelName& name, const WheelReport& report) {
  WheelNeeds needs = needs_of_name(name);
  needs.glibc = report.summary.glibc;
  needs.host = report.summary.host;
  // The audit's check of symbols has looked for these.
  needs.host.libraries = needs.host.optional_libraries = {};
  needs.host.glibcxx = needs.host.cxxabi = "";
  for (const LibraryReport& library : report.libraries) {
    for (const auto& [code, count] : library.gpu_code) {
      // Loose cubins come one for each architecture, and the package picks among them.
      needs.gpu_code[library.machine.empty() ? "" : library.path].push_back(code);
    }
    for (const std::string& needed : library.needed) {
      if (needs.cuda.empty() && needed.starts_with("libcudart.so.")) {
        needs.cuda = split(needed, '.')[2];
      }
    }
  }
  // nvcc links CUDA's runtime statically unless it is told otherwise.
  if (needs.cuda.empty() && std::ranges::any_of(report.libraries, &LibraryReport::is_from_cuda_13)) {
    needs.cuda = "13";
  }
  return needs;
}

std::optional<Stack> take_stack(std::string_view& text) {
  while (!(text = split_once(text, "cu").second).empty()) {
    const std::string cuda(leading_number(text));
    if (cuda.size() == 3 && text.substr(3).starts_with("/torch")) {
      if (const std::string torch = number_after("/torch", text); contains(torch, ".")) {
        return Stack::of(dotted_cuda(cuda), torch);
      }
    }
  }
  return std::nullopt;
}

}  // namespace wheelhouse

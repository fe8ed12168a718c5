#include "host/accelerators.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <future>

#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

struct Vendor {
  std::string_view name;
  std::string_view pci_id;
  std::string_view smi_command;
  /// The kernel module whose version is the driver's.
  std::string_view module;
  /// What stands before the driver's version in the SMI program's output.
  std::string_view driver_label;
};

constexpr std::array<Vendor, 6> kVendors{{
    {kNvidia, "0x10de", "nvidia-smi", "nvidia", "Driver Version:"},
    {"AMD", "0x1002", "rocm-smi", "amdgpu", ""},
    {"Intel", "0x8086", "xpu-smi discovery", "", ""},
    {"Cambricon", "0xcabc", "cnmon info", "", ""},
    {"MetaX", "0x9999", "mx-smi", "", "Kernel Mode Driver Version:"},
    {"Huawei", "0x19e5", "npu-smi info", "", ""},
}};

/// Empty if it cannot be read, as much of sysfs cannot in a container.
std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

/// These vendors also make network cards and bridges, and some make graphics that compute nothing.
bool is_accelerator(const Vendor& vendor, const fs::path& device) {
  const std::string kind = first_word(device / "class");
  const std::string id = first_word(device / "device");
  const bool is_display = kind.starts_with("0x03");
  const bool is_processor = kind.starts_with("0x12") || kind.starts_with("0x0b40");
  if (vendor.name == "Intel") {
    // Data Center GPU Max, then Arc and Flex. The rest is built into CPUs: graphics, NPUs, QuickAssist.
    return is_display && (id.starts_with("0x0bd") || id.starts_with("0x56") || id.starts_with("0xe2"));
  }
  if (vendor.name == "Huawei") {
    // Ascend. Its display devices are servers' management consoles.
    return is_processor && id.starts_with("0xd");
  }
  return is_display || is_processor;
}

size_t count_pci_devices(const Vendor& vendor, const fs::path& root) {
  std::error_code no_bus;
  return std::ranges::count_if(
      fs::directory_iterator(root / "sys/bus/pci/devices", no_bus), [&](const fs::path& device) {
        return first_word(device / "vendor") == vendor.pci_id && is_accelerator(vendor, device);
      });
}

struct SmiAnswer {
  std::string text;
  std::string fault;
  bool timed_out = false;
};

SmiAnswer ask(std::string_view command, std::chrono::seconds deadline) {
  const std::vector<std::string> arguments = split_words(command);
  const std::string& program = arguments.front();
  try {
    const CapturedOutput output = capture_output({.arguments = arguments, .timeout = deadline});
    if (output.exit.timed_out) {
      return {.fault = fmt::format("{} did not answer within {} s", program, deadline.count()),
              .timed_out = true};
    }
    if (output.exit.succeeded()) {
      return {.text = output.out};
    }
    // nvidia-smi explains its failures on stdout.
    const std::string_view cause =
        split_once(trim(trim(output.err).empty() ? output.out : output.err), "\n").first;
    return {.fault = fmt::format("{} failed with status {}{}{}", program, output.exit.status,
                                 cause.empty() ? "" : ": ", cause.substr(0, 200))};
  } catch (const Error& error) {
    return {.fault = error.what()};
  }
}

std::string version_after(std::string_view label, std::string_view text) {
  const std::string_view rest = label.empty() ? "" : trim(split_once(text, label).second);
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789.")));
}

std::optional<GpuArch> parse_capability(std::string_view text) {
  const auto [major, minor] = split_once(trim(text), ".");
  if (!parse_unsigned(major) || !parse_unsigned(minor) || major.size() > 2 || minor.size() > 1) {
    return std::nullopt;
  }
  return GpuArch{static_cast<int>(*parse_unsigned(major)), static_cast<int>(*parse_unsigned(minor))};
}

void add_nvidia_gpus(Accelerator& nvidia, std::chrono::seconds deadline) {
  constexpr std::string_view query = "nvidia-smi --format=csv,noheader --query-gpu=driver_version,name";
  SmiAnswer answer = ask(fmt::format("{},compute_cap", query), deadline);
  if (!answer.fault.empty() && !answer.timed_out) {
    // Older drivers refuse the whole query for its last field.
    answer = ask(query, deadline);
  }
  for (const std::string& line : split_words(answer.text, "\n")) {
    const std::vector<std::string> fields = split(line, ',');
    if (fields.size() >= 2 && is_digit(line.front())) {
      nvidia.driver = fields[0];
      nvidia.gpus.push_back({std::string(trim(fields[1])), parse_capability(fields.back())});
    }
  }
  nvidia.fault = answer.fault.empty() && nvidia.gpus.empty() ? "nvidia-smi lists no GPU" : answer.fault;
}

std::optional<Accelerator> examine(const Vendor& vendor, const fs::path& root,
                                   std::chrono::seconds deadline) {
  Accelerator found{.vendor = std::string(vendor.name), .pci_devices = count_pci_devices(vendor, root)};
  const std::string program = split_words(vendor.smi_command).front();
  const bool has_program = find_program(program).has_value();
  // An image may carry a vendor's tools to any machine, and some of them succeed with nothing to list. But
  // under WSL and gVisor NVIDIA's GPUs are on no bus.
  if (found.pci_devices == 0 && !(vendor.name == kNvidia && has_program)) {
    return std::nullopt;
  }
  const SmiAnswer answer =
      has_program ? ask(vendor.smi_command, deadline) : SmiAnswer{.fault = program + " is not on PATH"};
  found.fault = answer.fault;
  found.driver = version_after(vendor.driver_label, answer.text);
  if (vendor.name == kNvidia && has_program && !answer.timed_out) {
    found.driver_cuda = version_after("CUDA Version:", answer.text);
    add_nvidia_gpus(found, deadline);
  }
  if (found.driver.empty() && !vendor.module.empty()) {
    found.driver = first_word(root / "sys/module" / vendor.module / "version");
  }
  return found;
}

}  // namespace

std::vector<Accelerator> find_accelerators(const fs::path& root, std::chrono::seconds deadline) {
  auto examinations = collect(kVendors, [&](const Vendor& vendor) {
    return std::async(std::launch::async, [&] { return examine(vendor, root, deadline); });
  });
  std::vector<Accelerator> accelerators;
  for (auto& examination : examinations) {
    if (auto found = examination.get()) {
      accelerators.push_back(std::move(*found));
    }
  }
  return accelerators;
}

}  // namespace wheelhouse

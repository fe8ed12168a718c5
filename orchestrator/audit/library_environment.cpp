#include "audit/library_environment.hpp"

#include <algorithm>

#include "audit/library_names.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"
#include "wheel/record_file.hpp"

namespace wheelhouse {
namespace {

// The memory map names the real interpreter behind any shim, and its libpython if it has one.
constexpr const char* kProbe = R"(
import os, sys
print("wheelhouse-version", "%d.%d" % sys.version_info[:2])
print("wheelhouse-machine", os.uname().machine)
for folder in sys.path[1:]:
    print("wheelhouse-site", folder)
for line in open("/proc/self/maps"):
    fields = line.rstrip("\n").split(None, 5)
    if "x" in fields[1] and fields[-1].startswith("/"):
        print("wheelhouse-loaded", fields[-1])
)";

bool may_be_library(const std::string& name) { return name.ends_with(".so") || contains(name, ".so."); }

std::vector<fs::path> libraries_under(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code failure;
  fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, failure);
  for (; !failure && entry != fs::recursive_directory_iterator(); entry.increment(failure)) {
    const std::string name = entry->path().filename();
    // A toolkit's stubs serve the linker only.
    if (name == "stubs" || name == "__pycache__") {
      entry.disable_recursion_pending();
    } else if (may_be_library(name)) {
      found.push_back(entry->path());
    }
  }
  if (failure) {
    throw Error("cannot look for libraries in {}: {}", folder.string(), failure.message());
  }
  std::ranges::sort(found);
  return found;
}

/// Where the dynamic linker looks when a library names no place.
std::vector<fs::path> system_library_folders() {
  std::vector<std::string> folders = split_words(environment_variable("LD_LIBRARY_PATH").value_or(""), ":");
  if (const fs::path settings = "/etc/ld.so.conf.d"; fs::is_directory(settings)) {
    for (const fs::path& file : list_folder(settings)) {
      const std::string text = fs::is_regular_file(file) ? read_file(file) : "";
      std::ranges::copy_if(split_words(text, "\n"), std::back_inserter(folders),
                           [](const std::string& line) { return line.starts_with('/'); });
    }
  }
  folders.insert(folders.end(), {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  return {folders.begin(), folders.end()};
}

}  // namespace

LibraryEnvironment::LibraryEnvironment(const AuditOptions& options) {
  if (!options.against.empty()) {
    ask_interpreter(options.against);
  }
  for (const fs::path& folder : options.library_folders) {
    for (const fs::path& library : libraries_under(folder)) {
      libraries_.emplace(library.filename(), library);
      preloaded.push_back(library);
    }
  }
  std::ranges::copy(system_library_folders(), std::back_inserter(system_folders_));
}

void LibraryEnvironment::ask_interpreter(const fs::path& python) {
  const std::string answer =
      output_of({.arguments = {python, "-E", "-B", "-c", kProbe}, .timeout = std::chrono::minutes(1)});
  for (const std::string& line : split(answer, '\n')) {
    const auto [key, value] = split_once(line, " ");
    if (key == "wheelhouse-version") {
      python_version = PythonVersion::parse(value);
    } else if (key == "wheelhouse-machine") {
      python_machine = CpuArch(std::string(value));
    } else if (key == "wheelhouse-loaded") {
      preloaded.emplace_back(value);
      // conda keeps libstdc++ and CUDA beside its interpreter's folder.
      system_folders_.push_back(preloaded.back().parent_path().parent_path() / "lib");
    } else if (key == "wheelhouse-site" && fs::is_directory(value)) {
      add_site_folder(value);
    }
  }
  if (python_version.empty()) {
    throw Error("{} does not answer as a Python interpreter does", python.string());
  }
}

void LibraryEnvironment::add_site_folder(const fs::path& folder) {
  // The standard library's folder may hold a site-packages that this environment does not use.
  if (fs::exists(folder / "os.py")) {
    return;
  }
  for (const fs::path& entry : list_folder(folder)) {
    if (entry.extension() == ".dist-info" || entry.extension() == ".egg-info") {
      packages.emplace(normalize_package_name(split_once(entry.stem().string(), "-").first), entry);
    }
  }
  for (const fs::path& library : libraries_under(folder)) {
    libraries_.emplace(library.filename(), library);
    packaged_.insert(library.filename());
    const std::string inner = library.lexically_relative(folder);
    if (inner.starts_with("torch/lib/") || inner.starts_with("nvidia/")) {
      preloaded.push_back(library);
    }
  }
}

std::vector<fs::path> LibraryEnvironment::find_library(const std::string& name) const {
  std::vector<fs::path> places;
  for (auto [found, end] = libraries_.equal_range(name); found != end; ++found) {
    places.push_back(found->second);
  }
  const auto own_count = std::ssize(places);
  for (const fs::path& folder : system_folders_) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) {
      places.push_back(folder / name);
    }
  }
  // A copy of libstdc++ that some package keeps for itself is not the one that a process gets.
  if (is_system_library(name) && is_in_a_package(name)) {
    std::ranges::rotate(places, places.begin() + own_count);
  }
  return places;
}

std::vector<fs::path> LibraryEnvironment::libraries_of(const std::string& package) const {
  const fs::path& info = packages.at(package);
  const std::string record = fs::is_regular_file(info / "RECORD") ? read_file(info / "RECORD") : "";
  std::vector<fs::path> found;
  try {
    for_each_record_row(record, [&](const RecordRow& row) {
      if (may_be_library(row.path)) {
        found.push_back(info.parent_path() / row.path);
      }
    });
  } catch (const Error& error) {
    throw Error("{}: {}; install {} again", info.string(), error.what(), package);
  }
  return found;
}

}  // namespace wheelhouse

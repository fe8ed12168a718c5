#include "doctor/host_fit.hpp"

#include "audit/findings.hpp"
#include "audit/linker.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {

/// The libraries that a Python here would find. Each is read once.
class HostLibraries {
 public:
  explicit HostLibraries(const LocalEnvironment& here)
      : environment_({.against = here.python->program}), linker_(no_wheel_, environment_, here.arch.text()) {}

  const Binary* find(const std::string& name) { return linker_.find_library(name); }

 private:
  std::vector<Binary> no_wheel_;
  LibraryEnvironment environment_;
  Linker linker_;
};

namespace {

const Binary* find_library(const LocalEnvironment& here, const std::string& name) {
  if (!here.libraries) {
    here.libraries = std::make_shared<HostLibraries>(here);
  }
  return here.libraries->find(name);
}

void check_libraries(std::vector<std::string> names, Severity severity, const LocalEnvironment& here,
                     ProblemList& findings) {
  std::erase_if(names, [&](const std::string& name) { return find_library(here, name) != nullptr; });
  if (!names.empty()) {
    findings.push_back(
        {"host-library", severity,
         printable(fmt::format("{} needs {}, which this machine lacks",
                               severity == Severity::error ? "it" : "a part of it", join(names, ", "))),
         "install the system package that has it, or add its folder to LD_LIBRARY_PATH"});
  }
}

void check_cxx_library(const HostNeeds& needs, const LocalEnvironment& here, ProblemList& findings) {
  for (const auto& [family, version] : {std::pair("GLIBCXX_", needs.glibcxx), {"CXXABI_", needs.cxxabi}}) {
    const Binary* library = version.empty() ? nullptr : find_library(here, "libstdc++.so.6");
    const std::string wanted = family + version;
    if (library != nullptr && std::ranges::count(library->elf->defined_versions(), wanted) == 0) {
      findings.push_back({"libstdc++", Severity::error,
                          printable(fmt::format("it needs {}, which {} lacks", wanted, library->report.path)),
                          "install a newer libstdc++, or build it with manylinux"});
      return;
    }
  }
}

}  // namespace

ProblemList unmet_host_needs(const HostNeeds& needs, const LocalEnvironment& here) {
  ProblemList findings;
  std::vector<std::string> libraries = needs.libraries;
  if (!needs.glibcxx.empty() || !needs.cxxabi.empty()) {
    libraries.emplace_back("libstdc++.so.6");
  }
  check_libraries(libraries, Severity::error, here, findings);
  check_libraries(needs.optional_libraries, Severity::warning, here, findings);
  check_cxx_library(needs, here, findings);
  if (here.x86_level > 0 && needs.x86_level > here.x86_level) {
    findings.push_back(
        {"cpu-level", Severity::error,
         fmt::format("it needs an x86-64-v{} CPU, and this one reaches v{}", needs.x86_level, here.x86_level),
         "build it without -march"});
  }
  if (needs.max_page_size > 0 && needs.max_page_size < here.page_size) {
    findings.push_back({"page-size", Severity::error,
                        fmt::format("it loads with pages of at most {} KiB, and this kernel's have {} KiB",
                                    needs.max_page_size >> 10, here.page_size >> 10),
                        "link it with -Wl,-z,max-page-size=65536"});
  }
  if (needs.executable_stack && !here.glibc.empty() && !is_newer(kGlibcWithoutExecutableStack, here.glibc)) {
    findings.push_back({"executable-stack", Severity::error,
                        fmt::format("it asks for an executable stack, which glibc {} refuses", here.glibc),
                        "link it with -Wl,-z,noexecstack"});
  }
  return findings;
}

}  // namespace wheelhouse

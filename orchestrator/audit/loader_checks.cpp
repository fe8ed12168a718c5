#include "audit/checks.hpp"

#include <algorithm>
#include <set>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// What glibc sets aside for all the libraries that a process loads later.
constexpr uint64_t kSpareStaticTls = 1664;

/// A tag's promise is broken for certain only by a library that its package cannot do without.
Severity severity_for(const Binary& binary, bool breaks_promise) {
  return breaks_promise && binary.is_always_loaded ? Severity::error : Severity::warning;
}

void check_alignment(const Binary& binary, const std::string& promised, Findings& findings) {
  const ElfSegments& segments = binary.segments;
  const std::string& path = binary.report.path;
  constexpr const char* kCure = "strip it before patchelf changes it, and use a newer patchelf";
  if (segments.largest_page < kSmallestPage) {
    findings.add(severity_for(binary, true), "misaligned",
                 fmt::format("{} has a segment that is not aligned to a page, so it cannot be loaded; {}",
                             path, kCure));
  } else if (!segments.keeps_declared_alignment && !segments.is_program &&
             is_older(binary.report.glibc, "2.35")) {
    findings.add(severity_for(binary, !promised.empty() && is_older(promised, "2.35")), "misaligned",
                 fmt::format("{} has a segment that is not aligned as it declares, which glibc before 2.35 "
                             "refuses; {}",
                             path, kCure));
  } else if (binary.limits_page_size()) {
    findings.warning("page-size",
                     "{} is aligned for pages of {} KiB, and many Arm servers have 64 KiB; link it with "
                     "-Wl,-z,max-page-size=65536",
                     path, segments.largest_page >> 10);
  }
}

void check_c_library(const Binary& binary, const WheelName& name, Findings& findings) {
  const LibraryReport& library = binary.report;
  const bool is_for_musl = std::ranges::any_of(
      library.needed, [](const std::string& needed) { return needed.starts_with("libc.musl-"); });
  if (is_for_musl ? contains(name.platform, "manylinux")
                  : !library.glibc.empty() && contains(name.platform, "musllinux")) {
    findings.add(severity_for(binary, true), "wrong-libc",
                 fmt::format("{} is built for {}, but the platform tag is {}; correct the tag", library.path,
                             is_for_musl ? "musl" : "glibc", name.platform));
  }
  if (std::ranges::count(binary.elf->needed_versions(), "GLIBC_PRIVATE", &ElfVersion::name) > 0) {
    findings.warning("private-glibc",
                     "{} uses glibc's private symbols, which change with each release; if it is a part of "
                     "glibc, leave it out",
                     library.path);
  }
}

void check_dynamic_loading(const Binary& binary, const std::string& promised, Findings& findings) {
  const std::string& path = binary.report.path;
  if (binary.segments.has_executable_stack) {
    findings.add(
        severity_for(binary, !promised.empty()), "executable-stack",
        fmt::format("{} asks for an executable stack, so glibc {} and later refuse to load it; link it "
                    "with -Wl,-z,noexecstack",
                    path, kGlibcWithoutExecutableStack));
  }
  if (binary.segments.static_tls > kSpareStaticTls) {
    findings.warning(
        "static-tls",
        "{} wants {} bytes of static thread-local storage, and glibc keeps about {} for libraries "
        "that are loaded later; compile it with -ftls-model=global-dynamic",
        path, binary.segments.static_tls, kSpareStaticTls);
  }
  for (const std::string& needed : binary.report.needed) {
    if (binary.is_module && needed.starts_with("libpython")) {
      findings.warning("links-libpython",
                       "{} needs {}, which many Pythons lack; an extension module must not link it", path,
                       needed);
    }
  }
}

}  // namespace

void mark_always_loaded(std::vector<Binary>& binaries) {
  std::multimap<std::string, Binary*> by_name;
  std::set<std::string> all_needed;
  for (Binary& binary : binaries) {
    by_name.emplace(binary.file_name(), &binary);
    all_needed.insert(binary.report.needed.begin(), binary.report.needed.end());
  }
  std::vector<Binary*> pending;
  std::vector<Binary*> outermost;
  for (const auto& [name, binary] : by_name) {
    if (binary->is_module) {
      pending.push_back(binary);
    } else if (binary->elf && !binary->segments.is_program && !all_needed.contains(name)) {
      outermost.push_back(binary);
    }
  }
  // A package without a module loads its library by hand.
  if (pending.empty() && outermost.size() == 1) {
    pending = outermost;
  }
  while (!pending.empty()) {
    Binary* next = pending.back();
    pending.pop_back();
    if (std::exchange(next->is_always_loaded, true)) {
      continue;
    }
    for (const std::string& needed : next->report.needed) {
      // Of several with one name, any may be the one that is loaded.
      if (by_name.count(needed) == 1) {
        pending.push_back(by_name.find(needed)->second);
      }
    }
  }
}

void check_loading(const Binary& binary, const WheelName& name, const AuditOptions& options,
                   Findings& findings) {
  if (!binary.elf) {
    return;
  }
  const std::string promised = strictest_glibc(name, {.manylinux = options.manylinux}).version;
  check_alignment(binary, promised, findings);
  check_c_library(binary, name, findings);
  if (!binary.segments.is_program) {
    check_dynamic_loading(binary, promised, findings);
  }
  if (binary.segments.x86_level > 0) {
    findings.warning("cpu-level",
                     "{} is marked as needing an x86-64-v{} CPU, which no platform tag can say; compile it "
                     "without -march",
                     binary.report.path, binary.segments.x86_level);
  }
}

}  // namespace wheelhouse

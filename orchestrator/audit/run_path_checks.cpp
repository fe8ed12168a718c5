#include "audit/checks.hpp"

#include <algorithm>
#include <set>

#include "audit/library_names.hpp"
#include "os/text.hpp"
#include "wheel/members.hpp"

namespace wheelhouse {
namespace {

bool is_portable_folder(std::string_view folder) {
  return folder.starts_with("$ORIGIN") || folder.starts_with("${ORIGIN}") || folder.starts_with("/lib") ||
         folder.starts_with("/usr/lib");
}

std::vector<std::string> places_on_build_machine(const Binary& binary) {
  std::vector<std::string> places = binary.report.run_paths;
  std::ranges::copy_if(binary.report.needed, std::back_inserter(places),
                       [](const std::string& needed) { return contains(needed, "/"); });
  if (!binary.segments.interpreter.empty()) {
    places.emplace_back(binary.segments.interpreter);
  }
  std::erase_if(places, is_portable_folder);
  return places;
}

/// The wheel's libraries, as the loader meets them once they are installed.
class InstalledLibraries {
 public:
  explicit InstalledLibraries(const std::vector<Binary>& binaries) {
    for (const Binary& binary : binaries) {
      if (binary.elf) {
        paths_.insert(installed_path(binary.report.path));
        by_name_.emplace(binary.file_name(), &binary);
        by_name_.emplace(binary.elf->soname(), &binary);
      }
      for (const std::string& needed : binary.report.needed) {
        users_.emplace(needed, &binary);
      }
    }
  }

  /// The wheel's library of that name, if no run path leads the loader to it. Else null.
  const Binary* out_of_reach(const Binary& binary, const std::string& needed) const {
    const auto own = by_name_.find(fs::path(needed).filename());
    const bool torch_loads_it =
        is_cuda_library(needed) && std::ranges::any_of(binary.report.needed, is_torch_library);
    if (own == by_name_.end() || is_system_library(needed) || torch_loads_it || reaches(binary, needed)) {
      return nullptr;
    }
    // Another user of it may come first, and one that loads this binary may lend its run path.
    for (const std::string& name : {needed, binary.file_name()}) {
      for (auto [user, end] = users_.equal_range(name); user != end; ++user) {
        if (reaches(*user->second, needed)) {
          return nullptr;
        }
      }
    }
    return own->second;
  }

 private:
  bool reaches(const Binary& binary, const std::string& needed) const {
    const std::string origin = fs::path("./" + installed_path(binary.report.path)).parent_path();
    const auto is_there = [&](const std::string& path) {
      const std::string plain = replace_all(path, "${ORIGIN}", "$ORIGIN");
      return plain.starts_with("$ORIGIN") &&
             paths_.contains(fs::path(replace_all(plain, "$ORIGIN", origin)).lexically_normal());
    };
    return contains(needed, "/") ? is_there(needed)
                                 : std::ranges::any_of(binary.report.run_paths, [&](const auto& folder) {
                                     return is_there(fmt::format("{}/{}", folder, needed));
                                   });
  }

  std::set<std::string> paths_;
  std::map<std::string, const Binary*> by_name_;
  std::multimap<std::string, const Binary*> users_;
};

struct LostLibrary {
  const Binary* user;
  std::string needed;
  const Binary* library;
};

/// A package may load a library by its full path, before the one that needs it.
void drop_those_that_python_loads(const ZipReader& wheel, std::vector<LostLibrary>& lost) {
  for (const ZipMember& member : wheel.members()) {
    if (lost.empty() || !member.name.ends_with(".py")) {
      continue;
    }
    const std::string code = text_if_readable(wheel, member);
    const bool may_load_any = contains(code, "RTLD_GLOBAL");
    std::erase_if(lost, [&](const LostLibrary& each) {
      return may_load_any || contains(code, fmt::format("{}.so", split_once(each.needed, ".so").first));
    });
  }
}

void report_lost_library(const LostLibrary& lost, Findings& findings) {
  const Binary& user = *lost.user;
  const std::vector<std::string> places = places_on_build_machine(user);
  const fs::path library = "./" + installed_path(lost.library->report.path);
  const fs::path step = library.parent_path().lexically_relative(
      fs::path("./" + installed_path(user.report.path)).parent_path());
  const std::string cure =
      library.filename() == lost.needed
          ? fmt::format("give it the run path $ORIGIN{}", step == "." ? "" : "/" + step.string())
          : fmt::format("link it by its file name, {}, and give it a run path from $ORIGIN",
                        library.filename().string());
  if (places.empty() || user.segments.is_program) {
    findings.warning("unreachable-library", "{} needs {}, and no run path leads to the wheel's {}; {}",
                     user.report.path, lost.needed, lost.library->report.path, cure);
  } else {
    findings.error("unreachable-library",
                   "{} looks for {} in {}, which only the build machine has, and not at the wheel's {}; {}",
                   user.report.path, lost.needed, join(places, ", "), lost.library->report.path, cure);
  }
}

}  // namespace

void check_run_paths(const ZipReader& wheel, const std::vector<Binary>& binaries, Findings& findings) {
  const InstalledLibraries installed(binaries);
  std::vector<LostLibrary> lost;
  for (const Binary& binary : binaries) {
    if (const std::vector<std::string> places = places_on_build_machine(binary); !places.empty()) {
      findings.warning(kBuildPath,
                       "{} looks for libraries in {}, on the build machine; make its run path "
                       "relative to $ORIGIN",
                       binary.report.path, join(places, ", "));
    }
    for (const std::string& needed : binary.report.needed) {
      if (const Binary* library = installed.out_of_reach(binary, needed)) {
        lost.push_back({&binary, needed, library});
      }
    }
  }
  drop_those_that_python_loads(wheel, lost);
  for (const LostLibrary& each : lost) {
    report_lost_library(each, findings);
  }
}

}  // namespace wheelhouse

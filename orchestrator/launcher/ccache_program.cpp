#include "launcher/ccache.hpp"

#include "host/conda.hpp"
#include "launcher/journal.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kVersion = "4.14";

}  // namespace

fs::path ccache_folder() { return conda_prefix(fmt::format("ccache{}", kVersion)); }

void install_ccache(const std::function<void()>& before) {
  const fs::path folder = ccache_folder();
  ensure_cached_folder(folder, "ccache", [&](FolderState state) {
    before();
    install_conda_packages(folder, {fmt::format("ccache={}", kVersion)}, state, [](std::string_view) {});
  });
}

std::optional<fs::path> ccache_program(const LaunchSettings& settings) {
  const Journal journal(settings.folder());
  const fs::path folder = ccache_folder();
  try {
    if (fs::exists(journal.file(Journal::Topic::no_cache))) {
      return std::nullopt;
    }
    if (!fs::exists(settings.folder() / "has-ccache")) {
      install_ccache([&] {
        if (fs::exists(journal.file(Journal::Topic::no_cache))) {
          throw Error("another compiler of this build has just tried");
        }
      });
      write_file(settings.folder() / "has-ccache", "");
    }
    return folder / "bin/ccache";
  } catch (const Error& error) {
    journal.add(Journal::Topic::no_cache, error.what());
    return std::nullopt;
  }
}

}  // namespace wheelhouse

#include "source/source.hpp"

#include <algorithm>

#include "host/offline.hpp"
#include "host/uv.hpp"
#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/folder_source.hpp"
#include "source/git_address.hpp"
#include "source/git_source.hpp"
#include "source/patches.hpp"
#include "source/paths.hpp"
#include "source/sdist.hpp"

namespace wheelhouse {
namespace {

/// 1980-01-02, the first day that a zip file can hold in every time zone. It is also the time of a source
/// that has none of its own.
constexpr int64_t kEarliestTime = 315'619'200;

std::string folder_name(const fs::path& folder) { return folder.empty() ? "." : folder.string(); }

/// Reports a failure of std::filesystem as an Error, which fails one row and not the whole run.
template <typename Action>
auto with_file_errors(const Action& action) {
  try {
    return action();
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot use {}: {}", error.path1().string(), error.code().message());
  }
}

}  // namespace

SourceKind source_kind(const Config& config, const Row& row) {
  if (!row.component.sdist.empty()) {
    return SourceKind::sdist;
  }
  return !row.component.url.empty() || submodule_of(config, row) ? SourceKind::git : SourceKind::folder;
}

struct Sources::State {
  Config config;
  GitSources git;
  OnceEach<Sdist> sdists;
  OnceEach<std::string> folder_hashes;

  const Sdist& sdist_of(const Component& component) {
    return sdists.get(component.sdist + '\n' + component.ref, [&] {
      return is_offline() ? remembered_sdist(component.sdist, component.ref)
                          : find_sdist(default_package_index(), component.sdist, component.ref);
    });
  }

  Source resolve(const Row& row) {
    const SourceKind kind = source_kind(config, row);
    if (kind == SourceKind::git) {
      const std::string url = remote_url(config, row);
      return {kind, without_credentials(url), git.resolve(url, row.component.ref)};
    }
    if (kind == SourceKind::sdist) {
      const Sdist& sdist = sdist_of(row.component);
      return {kind, sdist.project, sdist.sha256};
    }
    const std::vector<fs::path> folders = source_folders(row);
    const std::string key = row.settings.path + '\n' + join(row.component.sources, "\n");
    return {kind, folder_name(folders.front()),
            folder_hashes.get(key, [&] { return hash_folders(config, folders); })};
  }

  /// Returns whether there was any diff.
  bool apply_diffs(const Row& row, const fs::path& top, const fs::path& inner_folder) const {
    const std::vector<fs::path> diffs = diffs_to_apply(config, row);
    for (const fs::path& diff : diffs) {
      apply_diff(diff, top, inner_folder);
    }
    return !diffs.empty();
  }

  Checkout check_out_git(const Row& row, const Source& source, const fs::path& top, History history) {
    const GitCheckout checkout = git.check_out(remote_url(config, row), source.revision, top, history);
    const fs::path inner = inner_folder(config, row, top);
    const fs::path folder = tidy_path(top / inner);
    if (!fs::is_directory(folder) || !is_within(fs::canonical(folder), fs::canonical(top))) {
      throw Error("{} has no folder {} at {}; correct `path`, which is {}", source.origin, inner.string(),
                  row.component.ref, row.settings.path);
    }
    if (apply_diffs(row, top, inner)) {
      hide_changes_from_git(checkout);
    }
    return {folder, checkout.commit_time};
  }

  Checkout check_out_sdist(const Row& row, const Source& source, const fs::path& top) {
    Sdist sdist = sdist_of(row.component);
    sdist.sha256 = source.revision;
    const fs::path file = cached_sdist(sdist);
    remember_sdist(sdist, row.component.ref);
    Checkout checkout{.component_folder = top};
    try {
      checkout.timestamp = unpack_archive(file, top);
    } catch (const Error& error) {
      throw Error("cannot unpack the source release of {} {}: {}; try another version, or the git `url`",
                  sdist.project, row.component.ref, error.what());
    }
    apply_diffs(row, top, {});
    return checkout;
  }

  Checkout check_out_folders(const Row& row, const Source& source, const fs::path& top) const {
    const std::vector<fs::path> folders = source_folders(row);
    if (copy_folders(config, folders, top) != source.revision) {
      throw Error("the files of {} changed after this run began; run it again to build them as they are now",
                  row.component.name);
    }
    apply_diffs(row, top, folders.front());
    return {.component_folder = tidy_path(top / folders.front())};
  }

  Checkout check_out(const Row& row, const Source& source, const fs::path& top, History history) {
    remove_tree(top);
    make_folders(top);
    if (source.kind == SourceKind::git) {
      return check_out_git(row, source, top, history);
    }
    return source.kind == SourceKind::sdist ? check_out_sdist(row, source, top)
                                            : check_out_folders(row, source, top);
  }
};

Sources::Sources(const Config& config) : state_(std::make_unique<State>(State{.config = config})) {}
Sources::~Sources() = default;

Source Sources::resolve(const Row& row) {
  return with_file_errors([&] { return state_->resolve(row); });
}

Checkout Sources::check_out(const Row& row, const Source& source, const fs::path& destination,
                            History history) {
  Checkout checkout = with_file_errors(
      [&] { return state_->check_out(row, source, tidy_path(fs::absolute(destination)), history); });
  checkout.timestamp = std::max(checkout.timestamp, kEarliestTime);
  return checkout;
}

}  // namespace wheelhouse

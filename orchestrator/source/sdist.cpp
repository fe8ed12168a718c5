#include "source/sdist.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <optional>

#include "host/cache.hpp"
#include "host/offline.hpp"
#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "source/project_page.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

/// Best first.
constexpr std::array<std::string_view, 5> kEndings{".tar.gz", ".zip", ".tgz", ".tar.bz2", ".tar.xz"};

constexpr const char* kPageTypes =
    "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";

struct Release {
  ProjectFile file;
  Version version;
  size_t ending = 0;
};

HttpResponse project_page(const std::string& index, const std::string& name) {
  HttpResponse page = read_index_page(index + name + "/", kPageTypes);
  if (page.status == 404) {
    throw Error("the package index {} has no project {}; check `sdist`", without_credentials(index), name);
  }
  return page;
}

std::optional<Release> as_release(const ProjectFile& file, const std::string& project) {
  const auto* const ending =
      std::ranges::find_if(kEndings, [&](auto end) { return file.name.ends_with(end); });
  if (ending == kEndings.end()) {
    return std::nullopt;
  }
  // Older file names have dashes in the project's name, and some in the version.
  const std::string stem = file.name.substr(0, file.name.size() - ending->size());
  for (size_t dash = stem.find('-'); dash != std::string::npos; dash = stem.find('-', dash + 1)) {
    const auto version = Version::parse(stem.substr(dash + 1));
    if (version && normalize_package_name(stem.substr(0, dash)) == project) {
      return Release{file, *version, static_cast<size_t>(ending - kEndings.begin())};
    }
  }
  return std::nullopt;
}

/// Newest version first, and of one version the best file first.
std::vector<Release> releases_on(const HttpResponse& page, const std::string& project) {
  std::vector<Release> releases;
  for (const ProjectFile& file : links_on(page.url, page.body)) {
    if (auto release = as_release(file, project)) {
      releases.push_back(std::move(*release));
    }
  }
  std::ranges::sort(releases, [](const Release& a, const Release& b) {
    return std::tie(b.version, a.file.yanked, a.ending, a.file.name) <
           std::tie(a.version, b.file.yanked, b.ending, b.file.name);
  });
  return releases;
}

std::string advice_for_missing(const std::vector<Release>& releases) {
  std::vector<std::string> versions;
  for (const Release& release : releases) {
    if (versions.size() < 5 && (versions.empty() || versions.back() != release.version.text())) {
      versions.push_back(release.version.text());
    }
  }
  return versions.empty() ? "it has none of any version, so give the project's git `url` in place of `sdist`"
                          : "the newest that have one are " + join(versions, ", ");
}

bool is_sha256(const std::string& text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

fs::path cache_folder(const Sdist& sdist) {
  fs::path folder = user_cache_folder() / "sdists" / sdist.project;
  use_cache_entry(folder);
  return folder;
}

fs::path version_file(const Sdist& sdist, const std::string& version) {
  return cache_folder(sdist) / ("version-" + percent_encode(version));
}

/// Returns the sha256, which is the file's name in the cache. Wrong bytes never get there.
std::string download(const Sdist& sdist) {
  if (is_offline()) {
    throw_not_fetched("the source release of " + sdist.project);
  }
  const fs::path folder = cache_folder(sdist);
  const FileLock lock(folder / "lock", "the downloads of " + sdist.project);
  const fs::path unfinished = folder / "unfinished";
  const std::string shown(split_once(without_credentials(sdist.url), "?").first);
  note("downloading " + shown);
  const auto fetch = [&] {
    const Descriptor file = Descriptor::open(unfinished, O_WRONLY | O_CREAT | O_TRUNC);
    HttpRequest request = index_request(sdist.url);
    request.sink = [&](std::string_view bytes) { file.write(bytes); };
    if (const auto path = local_path(sdist.url)) {
      stream_file(*path, request.sink);
    } else {
      HttpClient().send(request).require_success();
    }
  };
  try {
    with_retries(fetch);
  } catch (const Error&) {
    // It may be what has filled the disk.
    remove_tree(unfinished);
    throw;
  }
  std::string sha256 = sha256_of_file(unfinished);
  if (!sdist.sha256.empty() && sha256 != sdist.sha256) {
    remove_tree(unfinished);
    throw Error("{} has the sha256 {}, but the index promises {}; check the index and any proxy on the way",
                shown, sha256, sdist.sha256);
  }
  fs::rename(unfinished, folder / sha256);
  return sha256;
}

}  // namespace

Sdist find_sdist(const std::string& index, const std::string& project, const std::string& version) {
  const auto wanted = Version::parse(version);
  if (!wanted) {
    throw Error("with `sdist`, `ref` must be a version of {}, and '{}' is not one", project, version);
  }
  const std::string name = normalize_package_name(project);
  const HttpResponse page = project_page(index, name);
  const std::vector<Release> releases = releases_on(page, name);
  const auto release = std::ranges::find(releases, *wanted, &Release::version);
  if (release == releases.end()) {
    throw Error("the package index {} has no source release of {} {}; {}", without_credentials(index), name,
                version, advice_for_missing(releases));
  }
  if (release->file.yanked) {
    warn("{} was yanked by its authors; consider another version", release->file.name);
  }
  Sdist sdist{
      .project = name, .url = resolve_url(page.url, release->file.link), .sha256 = release->file.sha256};
  if (local_path(sdist.url) && !local_path(index)) {
    throw Error("{} links to a file of this machine, which is not read", without_credentials(page.url));
  }
  if (!is_sha256(sdist.sha256)) {
    sdist.sha256.clear();
    sdist.sha256 = download(sdist);
  }
  return sdist;
}

std::vector<std::string> sdist_versions(const std::string& index, const std::string& project) {
  const std::string name = normalize_package_name(project);
  std::vector<std::string> versions;
  for (const Release& release : releases_on(project_page(index, name), name)) {
    if (!release.file.yanked) {
      versions.push_back(release.version.text());
    }
  }
  return versions;
}

void remember_sdist(const Sdist& sdist, const std::string& version) {
  if (read_file_if_present(version_file(sdist, version)) != sdist.sha256) {
    write_file_atomically(version_file(sdist, version), sdist.sha256);
  }
}

Sdist remembered_sdist(const std::string& project, const std::string& version) {
  Sdist sdist{.project = normalize_package_name(project)};
  sdist.sha256 = read_file_if_present(version_file(sdist, version)).value_or("");
  if (!is_sha256(sdist.sha256)) {
    throw_not_fetched(fmt::format("the source release of {} {}", sdist.project, version));
  }
  return sdist;
}

fs::path cached_sdist(const Sdist& sdist) {
  if (!is_sha256(sdist.sha256)) {
    return cache_folder(sdist) / download({sdist.project, sdist.url});
  }
  fs::path file = cache_folder(sdist) / sdist.sha256;
  if (!fs::exists(file) || sha256_of_file(file) != sdist.sha256) {
    download(sdist);
  }
  return file;
}

}  // namespace wheelhouse

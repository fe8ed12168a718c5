#include "index/verify.hpp"

#include <map>
#include <set>

#include "index/layout.hpp"
#include "index/simple_pages.hpp"
#include "index/site_address.hpp"
#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "source/project_page.hpp"

namespace wheelhouse {
namespace {

constexpr uint64_t kLargestPage = uint64_t{64} << 20;
constexpr uint64_t kLargestSummary = uint64_t{1} << 30;

struct Oversized : Error {
  using Error::Error;
};

class SiteCheck {
 public:
  explicit SiteCheck(const std::string& location)
      : root_(SiteAddress::parse(location).root), folder_(local_path(root_)) {
    if (folder_ && !fs::is_directory(*folder_)) {
      throw Error("there is no site at {}; `wheelhouse index --out` writes one", location);
    }
  }

  void check_tree(const std::string& tree, const std::vector<ListedWheel>& wheels) {
    std::set<std::string> unexpected;
    for (const ProjectFile& link : read_page(tree + "/")) {
      unexpected.insert(split(link.link, '/').front());
    }
    for (const Project& project : group_by_project(wheels)) {
      if (unexpected.erase(project.name) == 0) {
        faults.push_back(fmt::format("{}/ does not list {}", tree, project.name));
      }
      const std::string folder = fmt::format("{}/{}/", tree, project.name);
      check_project(folder, project);
      check_project(folder + std::string(kJsonPage), project);
    }
    for (const std::string& name : unexpected) {
      faults.push_back(fmt::format("{}/ lists {}, which the store does not have", tree, name));
    }
  }

  void require_file(const std::string& path) {
    if (!with_retries([&] { return fetch(path, kLargestSummary, [](std::string_view /*piece*/) {}); })) {
      faults.push_back(path + " is missing");
    }
  }

  std::vector<std::string> faults;

 private:
  void check_project(const std::string& page, const Project& project) {
    std::multimap<std::string, ProjectFile> links;
    for (const ProjectFile& link : read_page(page)) {
      links.emplace(link.name, link);
    }
    for (const ListedWheel* wheel : project.wheels) {
      const auto link = links.find(wheel->file_name);
      if (link == links.end()) {
        faults.push_back(fmt::format("{} does not list {}", page, wheel->file_name));
        continue;
      }
      check_link(page, link->second, *wheel);
      links.erase(link);
    }
    for (const auto& [name, link] : links) {
      faults.push_back(fmt::format("{} lists {}, which the store does not have", page, name));
    }
  }

  void check_link(const std::string& page, const ProjectFile& link, const ListedWheel& wheel) {
    const auto fault = [&](std::string_view what) {
      faults.push_back(fmt::format("{}: {} {}", page, wheel.file_name, what));
    };
    if (link.sha256 != wheel.sha256) {
      fault("has another sha256 than the store's");
    }
    if (link.metadata_sha256 != wheel.metadata_sha256) {
      fault("has another metadata hash than the store's");
    }
    if (link.yanked != wheel.yanked.has_value()) {
      fault(link.yanked ? "is shown as yanked, and should not be" : "should be shown as yanked");
    }
    if (!wheel.url.empty()) {
      if (link.link != wheel.url) {
        fault("links to another address than the store's");
      }
      return;
    }
    const std::string path = (fs::path(page).parent_path() / percent_decode(link.link)).lexically_normal();
    if (!path.starts_with(kFilesFolder)) {
      fault("links to a place outside the site's files");
    } else if (checked_files_.insert(path).second) {
      check_file(path, wheel.sha256, wheel.size);
      check_file(path + ".metadata", wheel.metadata_sha256, kLargestPage);
    }
  }

  void check_file(const std::string& path, const std::string& sha256, uint64_t size_limit) {
    std::string found;
    try {
      found = with_retries([&] {
        Sha256 digest;
        return fetch(path, size_limit, [&](std::string_view piece) { digest.update(piece); }) ? digest.hex()
                                                                                              : "";
      });
    } catch (const Oversized&) {
      found = "too long";
    }
    if (found != sha256) {
      faults.push_back(path +
                       (found.empty()
                            ? " is missing"
                            : " does not have the recorded sha256; delete it, and run `wheelhouse index`"));
    }
  }

  std::vector<ProjectFile> read_page(const std::string& path) {
    std::string page;
    const bool exists = with_retries([&] {
      page.clear();
      return fetch(path, kLargestPage, [&](std::string_view piece) { page += piece; });
    });
    if (!exists) {
      faults.push_back(path + " is missing");
    }
    try {
      return parse_project_page(page);
    } catch (const Error& error) {
      faults.push_back(fmt::format("{}: {}", path, error.what()));
      return {};
    }
  }

  /// False if there is no such file.
  bool fetch(const std::string& path, uint64_t size_limit, const ByteSink& take) {
    uint64_t size = 0;
    const ByteSink sink = [&](std::string_view piece) {
      size += piece.size();
      if (size > size_limit) {
        throw Oversized("{}{} has more than the {} bytes that it may have", without_credentials(root_), path,
                        size_limit);
      }
      take(piece);
    };
    if (!folder_) {
      const HttpResponse response =
          client_.send({.url = root_ + replace_all(percent_encode(path), "%2F", "/"),
                        .headers = {{"Accept", "text/html"}},
                        .sink = sink});
      if (response.status != 404) {
        response.require_success();
      }
      return response.succeeded();
    }
    const fs::path file = path.ends_with('/') ? *folder_ / path / kHtmlPage : *folder_ / path;
    if (!fs::exists(file)) {
      return false;
    }
    stream_file(file, sink);
    return true;
  }

  std::string root_;
  /// Nothing for a site on a server.
  std::optional<fs::path> folder_;
  HttpClient client_;
  std::set<std::string> checked_files_;
};

}  // namespace

std::vector<std::string> verify_store(Store& store, const Catalog& catalog) {
  std::vector<std::string> faults;
  std::set<std::pair<std::string, std::string>> checked;
  const auto check = [&](const std::string& tag, const std::string& name, const std::string& sha256) {
    if (!checked.emplace(tag + "/" + name, sha256).second) {
      return;
    }
    if (const Asset* asset = catalog.find_asset(tag, name); asset == nullptr) {
      faults.push_back(fmt::format("{}/{} is recorded, but is not in the store", tag, name));
    } else if (store.sha256(*asset) != sha256) {
      faults.push_back(fmt::format("{}/{} does not have the recorded sha256", tag, name));
    }
  };
  for (const Record& record : catalog.records()) {
    // Once a deleted wheel's row is built again, nothing more can be done about it.
    const bool is_made_good = catalog.latest_with(record.slot, record.fingerprint) != &record;
    for (const RecordedWheel& wheel : record.wheels) {
      if (is_made_good && catalog.find_asset(wheel.release, wheel.name.text()) == nullptr) {
        continue;
      }
      check(wheel.release, wheel.name.text(), wheel.sha256);
      check(wheel.release, wheel.name.text() + ".metadata", wheel.metadata_sha256);
    }
  }
  return faults;
}

std::vector<std::string> verify_site(const Listing& listing, const std::string& location) {
  SiteCheck site(location);
  site.check_tree(std::string(kSimpleFolder), listing.default_tree);
  for (const auto& [stack, wheels] : listing.trees) {
    site.check_tree(tree_path(stack), wheels);
  }
  site.require_file(std::string(kSummaryFile));
  return site.faults;
}

std::vector<std::string> unrecorded_wheels(const Catalog& catalog) {
  std::set<std::string> recorded;
  for (const Record& record : catalog.records()) {
    for (const RecordedWheel& wheel : record.wheels) {
      recorded.insert(wheel.release + "/" + wheel.name.text());
    }
  }
  std::vector<std::string> places;
  for (const StoredRelease& release : catalog.releases()) {
    for (const Asset& asset : release.assets) {
      if (std::string place = release.tag + "/" + asset.name;
          !release.is_foreign && asset.name.ends_with(".whl") && !recorded.contains(place)) {
        places.push_back(std::move(place));
      }
    }
  }
  return places;
}

}  // namespace wheelhouse

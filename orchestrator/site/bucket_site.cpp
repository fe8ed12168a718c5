#include "site/bucket_site.hpp"

#include <nlohmann/json.hpp>

#include "index/layout.hpp"
#include "index/markup.hpp"
#include "index/site_files.hpp"
#include "os/files.hpp"
#include "os/parallel.hpp"
#include "os/sha256.hpp"
#include "os/temporary_folder.hpp"
#include "site/http_headers.hpp"
#include "store/s3/upload.hpp"

namespace wheelhouse {
namespace {

/// For each page that wheelhouse wrote, its sha256 and ETag. An ETag alone says nothing of an encrypted
/// object.
using Manifest = std::map<std::string, std::string>;
/// Text by key.
using Pages = std::map<std::string, std::string>;

std::string manifest_key() { return fmt::format("{}/pages.json", kWorkFolder); }

HttpHeaders headers_for(const std::string& key) {
  return {{"Content-Type", content_type_of(key.ends_with('/') ? fs::path(kHtmlPage) : fs::path(key))},
          {"Cache-Control", std::string(cache_control_of(key))}};
}

Pages render_pages(const Listing& listing, const std::string& url, const Coverage& coverage) {
  const TemporaryFolder folder;
  write_site(listing, folder.path(), url, coverage, SiteParts::pages);
  remove_tree(folder / kWorkFolder);
  Pages pages;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder.path())) {
    if (!file.is_regular_file()) {
      continue;
    }
    const fs::path key = file.path().lexically_relative(folder.path());
    pages[key] = read_file(file);
    // Installers ask for simple/NAME/, and a bucket does not turn that into its index.html.
    if (key.filename() == kHtmlPage && key.has_parent_path()) {
      pages[key.parent_path().string() + "/"] = pages[key];
    }
  }
  return pages;
}

class BucketSite {
 public:
  explicit BucketSite(Bucket& bucket) : bucket_(bucket), objects_(bucket.list()) {
    try {
      saved_ = nlohmann::json::parse(bucket_.get(manifest_key()).value_or("{}")).get<Manifest>();
    } catch (const nlohmann::json::exception&) {
      throw Error("{} is damaged; delete it, and every page is written again", bucket_.name(manifest_key()));
    }
    manifest_ = saved_;
  }

  void refuse_pages_of_others(const Pages& pages) {
    for (const auto& [key, text] : pages) {
      if (objects_.contains(key) && !manifest_.contains(key) && !is_own_page(bucket_.get(key).value_or(""))) {
        throw Error("{} was not written by wheelhouse; move it away, or choose another --out",
                    bucket_.name(key));
      }
    }
  }

  void add_wheels(const Listing& listing) {
    // One at a time, as each takes its size on this machine's disk.
    for (const ListedWheel* wheel : wheels_to_hold(listing)) {
      const std::string key = fmt::format("{}/{}/{}", kFilesFolder, wheel->sha256, wheel->file_name);
      if (objects_.contains(key) && objects_.at(key).size == wheel->size &&
          (wheel->metadata_sha256.empty() || objects_.contains(key + ".metadata"))) {
        continue;
      }
      const TemporaryFolder folder;
      copy_with_metadata(*wheel, folder.path());
      for (const fs::path& file : list_folder(folder.path())) {
        const std::string own_key = fs::path(key).replace_filename(file.filename());
        upload_file(bucket_, own_key, file, headers_for(own_key));
      }
    }
  }

  void put_pages(const Pages& pages) {
    // The deepest first, as a page links to those below it.
    std::map<std::ptrdiff_t, std::vector<std::string>, std::greater<>> changed_by_depth;
    for (const auto& [key, text] : pages) {
      // Named beforehand, so that even after a kill a later run knows to take it away.
      const std::string& known = manifest_[key];
      if (!objects_.contains(key) || known != sha256_of(text) + objects_.at(key).etag) {
        changed_by_depth[std::ranges::count(key, '/')].push_back(key);
      }
    }
    save_manifest();
    for (const auto& level : changed_by_depth) {
      parallel_for(level.second.size(), [&](size_t index) {
        const std::string& key = level.second[index];
        manifest_.at(key) = sha256_of(pages.at(key)) + bucket_.put(key, pages.at(key), headers_for(key));
      });
    }
  }

  void remove_other_pages(const Pages& pages) {
    std::erase_if(manifest_, [&](const auto& entry) {
      if (!pages.contains(entry.first) && objects_.contains(entry.first)) {
        bucket_.remove(entry.first);
      }
      return !pages.contains(entry.first);
    });
    save_manifest();
  }

 private:
  void save_manifest() {
    if (std::exchange(saved_, manifest_) != manifest_) {
      bucket_.put(manifest_key(), nlohmann::json(manifest_).dump(), headers_for(manifest_key()));
    }
  }

  Bucket& bucket_;
  std::map<std::string, BucketObject> objects_;
  Manifest manifest_;
  Manifest saved_;
};

}  // namespace

void write_bucket_site(const Listing& listing, Bucket& bucket, const std::string& url,
                       const Coverage& coverage) {
  const Pages pages = render_pages(listing, url, coverage);
  BucketSite site(bucket);
  site.refuse_pages_of_others(pages);
  site.add_wheels(listing);
  site.put_pages(pages);
  site.remove_other_pages(pages);
}

}  // namespace wheelhouse

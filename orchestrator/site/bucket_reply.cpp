#include "site/site_reply.hpp"

#include "index/layout.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "store/s3/bucket.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

SiteReply page_reply(Bucket& bucket, const fs::path& key, std::string_view type) {
  std::optional<std::string> page = bucket.get(key);
  if (!page) {
    return text_reply(404, "Not found");
  }
  return {
      200, {{"Content-Type", std::string(type)}, {"Cache-Control", "private, no-cache"}}, std::move(*page)};
}

}  // namespace

SiteReply reply_from_bucket(Bucket& bucket, const SiteRequest& request) {
  return guarded_reply(request, [&](const fs::path& path) {
    const std::string name = path.filename();
    const bool has_slash = request.path.ends_with('/');
    if (!path.empty() && *path.begin() == kFilesFolder && !has_slash) {
      return with_header(
          with_header(text_reply(302, "Found"), "Location", bucket.signed_url(request.method, path)),
          "Cache-Control", "no-store");
    }
    if (!has_slash && is_one_of(path.extension().native(), {".html", ".json"})) {
      return page_reply(bucket, path, content_type_of(path));
    }
    const bool is_project = path.parent_path().filename() == kSimpleFolder && is_valid_package_name(name);
    if (const std::string normal = is_project ? normalize_package_name(name) : name;
        normal != name || !has_slash) {
      return redirect(fmt::format("{}{}/", has_slash ? "../" : "", percent_encode(normal)));
    }
    if (!is_project && name != kSimpleFolder) {
      return page_reply(bucket, path / kHtmlPage, content_type_of(kHtmlPage));
    }
    return negotiated_reply(request, [&](const PageFormat& format) {
      return page_reply(bucket, path / format.file_name, format.content_type);
    });
  });
}

}  // namespace wheelhouse

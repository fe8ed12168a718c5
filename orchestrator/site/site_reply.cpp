#include "site/site_reply.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "index/layout.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

SiteReply not_found() { return text_reply(404, "Not found"); }

struct OpenFile {
  Descriptor descriptor;
  struct stat status{};

  bool is_folder() const { return S_ISDIR(status.st_mode); }
  bool is_regular() const { return S_ISREG(status.st_mode); }
};

/// Any other failure is no 404, which would send an installer on to its next index.
bool means_absent(int cause) {
  return cause == ENOENT || cause == ENOTDIR || cause == ELOOP || cause == ENAMETOOLONG;
}

/// Neither a folder nor a regular file if there is nothing to serve.
OpenFile open_once(const fs::path& site, const fs::path& path) {
  std::error_code failure;
  const fs::path root = fs::canonical(site, failure);
  const fs::path real = failure ? fs::path() : fs::canonical(root / path, failure);
  if (failure && !means_absent(failure.value())) {
    throw Error("cannot read {}: {}", (site / path).string(), failure.message());
  }
  const auto is_hidden = [](const fs::path& name) { return name != "." && name.native().starts_with('.'); };
  if (failure || std::ranges::any_of(real.lexically_relative(root), is_hidden)) {
    return {};
  }
  // O_NONBLOCK: opening a named pipe must not hang the server.
  OpenFile file{{open(real.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC), real}};
  if (!file.descriptor.is_open() && means_absent(errno)) {
    return {};
  }
  if (!file.descriptor.is_open() || fstat(file.descriptor.number(), &file.status) != 0) {
    throw_errno("read", real);
  }
  return file;
}

OpenFile open_in_site(const fs::path& site, const fs::path& path) {
  OpenFile file = open_once(site, path);
  // A lookup can enter a tree just as `index` swaps it out and removes it.
  return file.descriptor.is_open() ? std::move(file) : open_once(site, path);
}

SiteReply file_reply(OpenFile file, const fs::path& path, std::string_view type, const SiteRequest& request) {
  if (!file.is_regular()) {
    return not_found();
  }
  const auto size = static_cast<uint64_t>(file.status.st_size);
  // The type is part of it, as one file stands for both forms of HTML.
  const std::string tag =
      fmt::format("\"{:x}-{:x}-{:x}.{:x}-{:x}\"", file.status.st_ino, size, file.status.st_mtim.tv_sec,
                  file.status.st_mtim.tv_nsec, std::hash<std::string_view>()(type));
  SiteReply reply{.headers = {{"Content-Type", std::string(type)},
                              {"Accept-Ranges", "bytes"},
                              {"ETag", tag},
                              {"Cache-Control", std::string(cache_control_of(path))}},
                  .file = std::move(file.descriptor),
                  .part = {0, size}};
  if (matches_entity_tag(request.if_none_match, tag)) {
    reply.status = 304;
    return reply;
  }
  const bool range_applies = request.method == "GET" && (request.if_range.empty() || request.if_range == tag);
  const auto range = range_applies ? requested_range(request.range, size) : std::nullopt;
  if (!range) {
    return reply;
  }
  if (range->length == 0) {
    return with_header(text_reply(416, "The range is outside the file"), "Content-Range",
                       fmt::format("bytes */{}", size));
  }
  reply.status = 206;
  reply.part = *range;
  return with_header(std::move(reply), "Content-Range",
                     fmt::format("bytes {}-{}/{}", range->offset, range->offset + range->length - 1, size));
}

SiteReply folder_reply(const fs::path& site, const fs::path& folder, const SiteRequest& request) {
  if (!open_in_site(site, folder / kJsonPage).is_regular()) {
    const fs::path page = folder / kHtmlPage;
    return file_reply(open_in_site(site, page), page, content_type_of(page), request);
  }
  return negotiated_reply(request, [&](const PageFormat& format) {
    const fs::path page = folder / format.file_name;
    return file_reply(open_in_site(site, page), page, format.content_type, request);
  });
}

SiteReply route(const fs::path& site, const fs::path& path, const SiteRequest& request) {
  const bool has_slash = request.path.ends_with('/');
  const std::string name = path.filename();
  OpenFile file = open_in_site(site, path);
  if (file.is_folder()) {
    return has_slash ? folder_reply(site, path, request) : redirect(percent_encode(name) + "/");
  }
  if (file.is_regular() && !has_slash) {
    return file_reply(std::move(file), path, content_type_of(path), request);
  }
  if (path.parent_path().filename() == kSimpleFolder && is_valid_package_name(name)) {
    const std::string normal = normalize_package_name(name);
    if (normal != name && open_in_site(site, path.parent_path() / normal).is_folder()) {
      return redirect(fmt::format("{}{}/", has_slash ? "../" : "", normal));
    }
  }
  return not_found();
}

}  // namespace

SiteReply reply_from_site(const fs::path& site, const SiteRequest& request) {
  return guarded_reply(request, [&](const fs::path& path) { return route(site, path, request); });
}

}  // namespace wheelhouse

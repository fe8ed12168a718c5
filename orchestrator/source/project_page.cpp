#include "source/project_page.hpp"

#include <libxml/HTMLparser.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "net/http_url.hpp"
#include "os/error.hpp"
#include "os/json_limits.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kMostLinks = 200'000;
constexpr size_t kMostAttributes = 100;
/// libxml2 takes quadratic time over a tag's attributes, each of which follows a blank or a quote.
constexpr size_t kMostGapsInTag = 50'000;

std::vector<ProjectFile> parse_json(std::string_view page) {
  require_json_within_limits(page);
  std::vector<ProjectFile> files;
  try {
    const auto document = nlohmann::json::parse(page);
    for (const auto& file : document.at("files")) {
      if (files.size() == kMostLinks) {
        throw Error("it has more than {} links", kMostLinks);
      }
      const auto yanked = file.value("yanked", nlohmann::json());
      const auto metadata = file.value("core-metadata", nlohmann::json());
      files.push_back({.name = file.at("filename"),
                       .link = std::string(split_once(file.at("url").get<std::string>(), "#").first),
                       .sha256 = to_lower(file.value("hashes", nlohmann::json::object()).value("sha256", "")),
                       .metadata_sha256 = metadata.is_object() ? to_lower(metadata.value("sha256", "")) : "",
                       .yanked = yanked.is_string() || yanked == true});
    }
  } catch (const nlohmann::json::exception& error) {
    throw Error("its JSON is not that of a package index ({})", error.what());
  }
  return files;
}

std::string sha256_in(std::string_view hash) {
  return hash.starts_with("sha256=") ? to_lower(hash.substr(7)) : "";
}

/// Takes the links from libxml2's events, since a tree of a large page would fill the memory.
class LinkReader {
 public:
  std::vector<ProjectFile> read(std::string_view page) && {
    unread_ = page;
    htmlSAXHandler events{};
    events.startElement = [](void* self, const xmlChar* name, const xmlChar** attributes) {
      static_cast<LinkReader*>(self)->add(reinterpret_cast<const char*>(name),
                                          reinterpret_cast<const char**>(attributes));
    };
    events.comment = [](void* self, const xmlChar*) { static_cast<LinkReader*>(self)->gaps_ = 0; };
    events.characters = [](void* self, const xmlChar*, int) { static_cast<LinkReader*>(self)->gaps_ = 0; };
    const std::unique_ptr<htmlParserCtxt, void (*)(htmlParserCtxt*)> parser(htmlNewParserCtxt(),
                                                                            htmlFreeParserCtxt);
    *parser->sax = events;
    parser->userData = this;
    const auto supply = [](void* self, char* to, int most) {
      return static_cast<LinkReader*>(self)->supply(to, most);
    };
    htmlCtxtReadIO(parser.get(), supply, nullptr, this, nullptr, "UTF-8",
                   HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING | HTML_PARSE_NONET |
                       HTML_PARSE_IGNORE_ENC);
    if (!excess_.empty()) {
      throw Error("it has {}", excess_);
    }
    return std::move(files_);
  }

 private:
  int supply(char* to, int most) {
    const size_t size = excess_.empty() ? unread_.copy(to, most) : 0;
    gaps_ += std::count_if(to, to + size, [](char c) { return contains(" \t\r\n\"'", {&c, 1}); });
    unread_.remove_prefix(size);
    if (gaps_ > kMostGapsInTag) {
      excess_ = fmt::format("a tag with more than {} attributes", kMostAttributes);
    }
    return static_cast<int>(size);
  }

  void add(std::string_view tag, const char** pairs) {
    gaps_ = 0;
    std::map<std::string_view, std::string_view> attributes;
    for (; pairs != nullptr && pairs[0] != nullptr; pairs += 2) {
      attributes[pairs[0]] = pairs[1] == nullptr ? "" : pairs[1];
    }
    if (attributes.size() > kMostAttributes) {
      excess_ = fmt::format("a tag with more than {} attributes", kMostAttributes);
    } else if (files_.size() == kMostLinks) {
      excess_ = fmt::format("more than {} links", kMostLinks);
    } else if (tag == "a") {
      const auto [link, fragment] = split_once(attributes["href"], "#");
      const std::string_view path = split_once(link, "?").first;
      files_.push_back({.name = percent_decode(path.substr(path.rfind('/') + 1)),
                        .link = std::string(link),
                        .sha256 = sha256_in(fragment),
                        .metadata_sha256 = sha256_in(attributes["data-core-metadata"]),
                        .yanked = attributes.contains("data-yanked"),
                        .requires_python = std::string(attributes["data-requires-python"])});
    }
  }

  std::string_view unread_;
  size_t gaps_ = 0;
  /// No exception may cross libxml2.
  std::string excess_;
  std::vector<ProjectFile> files_;
};

}  // namespace

std::vector<ProjectFile> parse_project_page(std::string_view page) {
  return trim(page).starts_with('{') ? parse_json(page) : LinkReader().read(page);
}

}  // namespace wheelhouse

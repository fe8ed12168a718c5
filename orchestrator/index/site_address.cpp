#include "index/site_address.hpp"

#include "index/layout.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string without_folder(const std::string& url, std::string_view folder) {
  return url.ends_with(fmt::format("/{}/", folder)) ? url.substr(0, url.size() - folder.size() - 1) : url;
}

bool is_word_and_version(std::string_view name, std::string_view word) {
  return name.starts_with(word) && name.size() > word.size() &&
         name.find_first_not_of("0123456789.", word.size()) == std::string_view::npos;
}

std::string without_stack(const std::string& url) {
  const std::vector<std::string> names = split_words(url, "/");
  const size_t count = names.size();
  return count > 2 && is_word_and_version(names[count - 2], "cu") &&
                 is_word_and_version(names.back(), "torch")
             ? without_folder(url, names[count - 2] + "/" + names.back())
             : url;
}

}  // namespace

SiteAddress SiteAddress::parse(const std::string& location) {
  std::string url = contains(location, "://") ? location : file_url(location);
  url = without_folder(url.ends_with('/') ? url : url + "/", kHtmlPage);
  return {url, without_stack(without_folder(url, kSimpleFolder))};
}

}  // namespace wheelhouse

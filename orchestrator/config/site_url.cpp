#include "config/site_url.hpp"

#include "config/yaml.hpp"
#include "os/text.hpp"

namespace wheelhouse {

std::string parse_site_url(const std::string& text) {
  const auto [scheme, rest] = split_once(text, "://");
  if ((scheme != "https" && scheme != "http" && scheme != "file") || rest.empty()) {
    throw Error("this is not a site's address; start it with https://, http:// or file://");
  }
  if (!is_made_of(rest, "%+-./:[]_~")) {
    throw Error(
        "the address goes into public commands; leave out any password, query or fragment, and "
        "percent-encode other characters");
  }
  return text.ends_with('/') ? text : text + "/";
}

std::string site_url_of(const Config& config) {
  const YamlNode* index = config.document ? config.document->root.find("index") : nullptr;
  const YamlNode* url = index == nullptr ? nullptr : index->find("url");
  const bool is_set = url != nullptr && url->kind == YamlNode::Kind::scalar;
  return is_set ? parse_site_url(std::string(trim(url->text))) : "";
}

}  // namespace wheelhouse

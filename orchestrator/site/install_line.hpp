#pragma once

#include <string>

#include "config/stack.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {

// The words that the site's install commands share with doctor's, ready for a shell.

/// Left alone, an installer would fetch the newest torch.
inline std::string torch_pin(const std::string& version) {
  return shell_word("torch==" + version + (version == major_minor(version) ? ".*" : ""));
}

/// pip passes over an http index that is not on this machine, with no more than a warning.
inline std::string trust_option(const std::string& url) {
  if (!url.starts_with("http://")) {
    return "";
  }
  const std::string host = split(url, '/')[2];
  const std::string_view name = split_once(host, ":").first;
  return name == "localhost" || name == "127.0.0.1" ? "" : " --trusted-host " + shell_word(host);
}

}  // namespace wheelhouse

#include "executor/github/program_release.hpp"

#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string release_file_url(const GitHubSettings& settings, std::string_view name) {
  std::string_view repository = settings.program_url;
  for (const std::string_view ending : {"/", ".git"}) {
    repository.remove_suffix(repository.ends_with(ending) ? ending.size() : 0);
  }
  return fmt::format("{}/releases/download/{}/{}", repository, percent_encode(settings.program_ref), name);
}

}  // namespace

std::string release_program_url(const GitHubSettings& settings, const std::string& arch) {
  return release_file_url(settings, fmt::format("wheelhouse-{}.tar.gz", arch));
}

std::map<std::string, std::string> fetch_release_hashes(const GitHubSettings& settings) {
  const std::string url = release_file_url(settings, "SHA256SUMS");
  const std::string sums = with_retries([&] {
    const HttpResponse response = HttpClient().send({.url = url, .memory_limit = 1 << 20});
    if (response.status == 404) {
      throw Error(
          "there is no {}. Name a public release of wheelhouse; any other ref is compiled in each run",
          without_credentials(url));
    }
    response.require_success();
    return response.body;
  });
  std::map<std::string, std::string> hashes;
  for (const std::string& line : split(sums, '\n')) {
    const std::vector<std::string> words = split_words(line, " *\r");
    if (words.size() == 2 && words[1].starts_with("wheelhouse-") && words[1].ends_with(".tar.gz")) {
      hashes.emplace(split_once(split_once(words[1], "-").second, ".").first, words[0]);
    }
  }
  if (hashes.empty()) {
    throw Error("{} lists no file like wheelhouse-x86_64.tar.gz, so that is no release of wheelhouse",
                without_credentials(url));
  }
  return hashes;
}

}  // namespace wheelhouse

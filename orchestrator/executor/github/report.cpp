#include "executor/github/steps.hpp"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/text.hpp"
#include "store/github_api.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

/// It must stay, so that an open pull request keeps its one comment.
constexpr std::string_view kCommentMark = "<!-- wheelhouse-build-plan -->";
// A little under GitHub's 65,536 characters and 1 MiB.
constexpr size_t kLongestComment = 65'000;
constexpr size_t kLongestSummary = 1'000'000;

std::string shortened(std::string_view report, size_t most) {
  if (report.size() <= most) {
    return std::string(report);
  }
  return fmt::format("{}\nThe rest does not fit here. `wheelhouse plan` shows every row.\n",
                     report.substr(0, report.rfind('\n', most) + 1));
}

// Anyone can write the mark, and could then edit the comment that seems to be ours.
std::optional<Json> find_own_comment(GitHubApi& api, const std::string& path) {
  std::optional<Json> own;
  api.for_each(path, "list the comments", [&](const Json& comment) {
    const Json author = comment.value("user", Json());
    if (!own && author.is_object() && author.value("login", "").ends_with("[bot]") &&
        contains(comment.value("body", ""), kCommentMark)) {
      own = comment;
    }
  });
  return own;
}

}  // namespace

void add_to_job_summary(std::string_view report) {
  const auto file = environment_variable("GITHUB_STEP_SUMMARY");
  if (!file) {
    throw Error("there is no $GITHUB_STEP_SUMMARY, which GitHub Actions sets; elsewhere, set it to a file");
  }
  Descriptor::open(*file, O_WRONLY | O_CREAT | O_APPEND).write(shortened(report, kLongestSummary));
}

void keep_comment_up_to_date(std::string_view pull_request, std::string_view report) {
  const auto [repository, number] = split_once(pull_request, "#");
  if (!parse_unsigned(number)) {
    throw UsageError("'{}' is not a pull request; the form is OWNER/NAME#NUMBER", pull_request);
  }
  GitHubApi api{std::string(repository)};
  const std::string path = fmt::format("/issues/{}/comments", number);
  const std::string text = fmt::format("{}\n{}", kCommentMark, shortened(report, kLongestComment));
  const std::string body = Json{{"body", text}}.dump(-1, ' ', false, Json::error_handler_t::replace);
  // Each attempt looks first, as one that seemed to fail may have added the comment.
  GitHubApi::persist([&] {
    const std::optional<Json> own = find_own_comment(api, path);
    // A new connection: when a reused one is cut, libcurl sends the request again by itself.
    GitHubApi writer(api.repository());
    const HttpResponse response =
        writer.send_once({.method = own ? "PATCH" : "POST",
                          .url = api.url(own ? "/issues/comments/" + own->at("id").dump() : path),
                          .body = body});
    const Json comment = api.json_of(response, "comment (which needs `pull-requests: write`)");
    print_result(comment.value("html_url", ""));
  });
}

}  // namespace wheelhouse

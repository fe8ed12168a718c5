#include "store/github_api.hpp"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <thread>

#include "net/http_url.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/json_limits.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;
using std::chrono::seconds;

constexpr int kMostRateLimitWaits = 6;
/// The hourly allowance is back by then.
constexpr seconds kLongestWait = std::chrono::minutes(65);
/// GitHub allows 80.
constexpr size_t kWritesPerMinute = 75;
constexpr int kMostPages = 10000;

/// How long GitHub asks us to wait, if this reply is a rate limit. Otherwise a 403 is about permissions.
std::optional<seconds> rate_limit_wait(const HttpResponse& response, int earlier_waits) {
  if (response.status != 403 && response.status != 429) {
    return std::nullopt;
  }
  if (const auto after = parse_unsigned(response.header("retry-after"))) {
    return seconds(std::min<uint64_t>(*after, INT32_MAX));
  }
  if (const auto reset = parse_unsigned(response.header("x-ratelimit-reset"));
      reset && response.header("x-ratelimit-remaining") == "0") {
    // If our clock is ahead of GitHub's, that time has passed already.
    const int64_t least = earlier_waits == 0 ? 0 : 15 << earlier_waits;
    return seconds(std::max<int64_t>(static_cast<int64_t>(*reset) - std::time(nullptr), least) + 1);
  }
  if (response.status == 429 || contains(to_lower(response.body), "rate limit")) {
    return seconds(60 << earlier_waits);
  }
  return std::nullopt;
}

std::string next_page(const HttpResponse& response) {
  for (const std::string& link : split(response.header("link"), '<')) {
    if (const auto [address, parameters] = split_once(link, ">"); contains(parameters, "rel=\"next\"")) {
      return std::string(address);
    }
  }
  return "";
}

std::string github_message(const HttpResponse& response) {
  const Json body = Json::parse(response.body, nullptr, false);
  if (!body.is_object() || !body.contains("message") || !body["message"].is_string()) {
    return "";
  }
  std::string message = ": " + body["message"].get<std::string>();
  if (body.contains("errors")) {
    message += " " + body["errors"].dump();
  }
  return message.substr(0, 500);
}

std::string_view advice(int status, bool has_token) {
  if (status == 401) {
    return ". Set GITHUB_TOKEN or GH_TOKEN to a valid token";
  }
  if (status != 403 && status != 404) {
    return "";
  }
  return has_token ? ". Check the repository's name, and that the token may use it; publishing needs "
                     "`contents: write`"
                   : ". Check the repository's name; for a private one, set GITHUB_TOKEN or GH_TOKEN";
}

}  // namespace

GitHubApi::GitHubApi(std::string repository)
    : repository_(std::move(repository)),
      base_(environment_variable("GITHUB_API_URL").value_or("https://api.github.com")),
      token_(trim(
          environment_variable("GITHUB_TOKEN").value_or(environment_variable("GH_TOKEN").value_or("")))) {
  const std::vector<std::string> parts = split(repository_, '/');
  const auto is_name = [](const std::string& part) {
    return part.find_first_not_of('.') != std::string::npos && percent_encode(part) == part;
  };
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_name)) {
    throw UsageError("'{}' is not a GitHub repository; the form is OWNER/NAME",
                     without_credentials(repository_));
  }
  if (std::ranges::any_of(token_, [](char c) { return c <= ' ' || c > '~'; })) {
    throw Error("the token in GITHUB_TOKEN or GH_TOKEN has a blank or a control character in it");
  }
  while (base_.ends_with('/')) {
    base_.pop_back();
  }
}

std::string GitHubApi::url(std::string_view path) const {
  return fmt::format("{}/repos/{}{}", base_, repository_, path);
}

HttpResponse GitHubApi::exchange(HttpRequest request) {
  if (base_.starts_with("https:") && !request.url.starts_with("https:")) {
    throw Error("GitHub named {}, which is not https; the token is not sent there", request.url);
  }
  request.headers.emplace("Accept", "application/vnd.github+json");
  request.headers.emplace("X-GitHub-Api-Version", "2022-11-28");
  request.headers.emplace("Content-Type", "application/json");
  if (has_token()) {
    request.headers["Authorization"] = "Bearer " + token_;
  }
  if (request.method != "GET") {
    pace_writes();
  }
  HttpResponse response = client_.send(request);
  if (response.status >= 500 || response.status == 408) {
    throw TransientError("GitHub answered {} to {} {}", response.status, request.method,
                         without_credentials(request.url));
  }
  try {
    require_json_within_limits(response.body);
  } catch (const Error& error) {
    throw Error("github:{}: the reply of {} is refused: {}; is GITHUB_API_URL right?", repository_,
                without_credentials(request.url), error.what());
  }
  return response;
}

bool GitHubApi::wait_if_limited(const HttpResponse& response, int earlier_waits) const {
  const std::optional<seconds> wait = rate_limit_wait(response, earlier_waits);
  if (!wait) {
    return false;
  }
  const std::string_view remedy = has_token() ? "" : " (a token in GITHUB_TOKEN raises it)";
  if (earlier_waits == kMostRateLimitWaits || *wait > kLongestWait) {
    throw Error("github:{}: the rate limit{} has not lifted; try again in {}", repository_, remedy,
                format_duration(*wait));
  }
  warn("GitHub's rate limit{} is reached; waiting {}", remedy, format_duration(*wait));
  std::this_thread::sleep_for(*wait);
  return true;
}

HttpResponse GitHubApi::send_now(const HttpRequest& request) {
  HttpResponse response = exchange(request);
  if (wait_if_limited(response, 0)) {
    throw TransientError("GitHub put off {} {}", request.method, without_credentials(request.url));
  }
  return response;
}

HttpResponse GitHubApi::send_once(const HttpRequest& request) {
  for (int waits = 0;; ++waits) {
    if (HttpResponse response = exchange(request); !wait_if_limited(response, waits)) {
      return response;
    }
  }
}

HttpResponse GitHubApi::send(const HttpRequest& request) {
  return persist([&] { return send_once(request); });
}

Json GitHubApi::json_of(const HttpResponse& response, std::string_view action) const {
  if (!response.succeeded()) {
    fail(response, action);
  }
  Json json = Json::parse(response.body, nullptr, false);
  if (!json.is_structured()) {
    throw Error("github:{}: cannot {}: the reply is not JSON; is GITHUB_API_URL right?", repository_, action);
  }
  return json;
}

void GitHubApi::fail(const HttpResponse& response, std::string_view action) const {
  throw Error("github:{}: cannot {}: GitHub answered {}{}{}", repository_, action, response.status,
              replace_all(github_message(response), token_, "***"), advice(response.status, has_token()));
}

bool GitHubApi::for_each(std::string_view path, std::string_view action,
                         const std::function<void(const Json&)>& visit) {
  std::string page = url(path) + "?per_page=100";
  size_t count = 0;
  for (int pages = 0; !page.empty(); ++pages) {
    if (!same_origin(page, base_) || pages == kMostPages) {
      throw Error("github:{}: cannot {}: will not follow the link to {}", repository_, action, page);
    }
    const HttpResponse response = send({.url = page});
    if (pages > 0 && response.status == 422 && contains(response.body, "Only the first")) {
      return false;
    }
    const Json items = json_of(response, action);
    if (!items.is_array()) {
      throw Error("github:{}: cannot {}: the reply is not a list", repository_, action);
    }
    try {
      std::ranges::for_each(items, visit);
    } catch (const Error& error) {
      throw Error("github:{}: cannot {}: {}", repository_, action, error.what());
    }
    count += items.size();
    page = next_page(response);
  }
  return count != 1000 && count != 10000;
}

void GitHubApi::pace_writes() {
  if (recent_writes_.size() == kWritesPerMinute) {
    std::this_thread::sleep_until(recent_writes_.front() + std::chrono::minutes(1));
    recent_writes_.pop_front();
  }
  recent_writes_.push_back(std::chrono::steady_clock::now());
}

bool already_exists(const HttpResponse& response) {
  return response.status == 422 && contains(response.body, "already_exists");
}

}  // namespace wheelhouse

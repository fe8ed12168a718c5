#include "executor/github/steps.hpp"

#include <nlohmann/json.hpp>
#include <thread>

#include "executor/github/event.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/text.hpp"
#include "store/github_api.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kBranch = "wheelhouse-pages";
constexpr auto kLongestDeployment = std::chrono::minutes(10);

HttpResponse write(GitHubApi& api, const char* method, std::string_view path, const Json& body) {
  return api.send({.method = method, .url = api.url(path), .body = body.dump()});
}

std::string identity_token() {
  const auto url = environment_variable("ACTIONS_ID_TOKEN_REQUEST_URL");
  if (!url) {
    throw Error("this job cannot prove to Pages who it is; give it the permission `id-token: write`");
  }
  const HttpRequest request{
      .url = *url,
      .headers = {{"Authorization", "Bearer " + job_variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN")}}};
  return with_retries([&] {
    const HttpResponse response = HttpClient().send(request);
    response.require_success();
    return Json::parse(response.body).at("value").get<std::string>();
  });
}

// Pages knows a deployment by its commit. It reports success for a second one of the same commit, and goes
// on serving the first. It refuses a version that is no commit. So each deployment gets a commit of its own.
std::string new_commit(GitHubApi& api, uint64_t artifact) {
  const Json file = {
      {"path", "README"},
      {"mode", "100644"},
      {"type", "blob"},
      {"content", "GitHub Pages needs a new commit for each deployment. wheelhouse puts it here.\n"}};
  const std::string_view action = "make a commit for this deployment";
  const Json tree = api.json_of(write(api, "POST", "/git/trees", {{"tree", Json::array({file})}}), action);
  const Json commit = {{"message", fmt::format("Deploy the index of artifact {}", artifact)},
                       {"tree", tree.at("sha")},
                       {"parents", Json::array()}};
  std::string id = api.json_of(write(api, "POST", "/git/commits", commit), action).at("sha");
  HttpResponse moved =
      write(api, "PATCH", fmt::format("/git/refs/heads/{}", kBranch), {{"sha", id}, {"force", true}});
  if (!moved.succeeded()) {
    moved = write(api, "POST", "/git/refs", {{"ref", fmt::format("refs/heads/{}", kBranch)}, {"sha", id}});
  }
  api.json_of(moved, fmt::format("move the branch {}, which no rule may protect", kBranch));
  return id;
}

HttpResponse request_deployment(GitHubApi& api, uint64_t artifact, const std::string& version) {
  const auto deadline = Clock::now() + kLongestDeployment;
  while (true) {
    HttpResponse response = write(
        api, "POST", "/pages/deployments",
        {{"artifact_id", artifact}, {"pages_build_version", version}, {"oidc_token", identity_token()}});
    // One that a cancelled run has left, or our own if its answer was lost.
    if (response.status != 400 || !contains(response.body, "in progress deployment") ||
        Clock::now() > deadline) {
      return response;
    }
    note("waiting for an earlier deployment to end");
    std::this_thread::sleep_for(std::chrono::seconds(15));
  }
}

Json start_deployment(GitHubApi& api, uint64_t artifact) {
  std::string obstacle;
  try {
    return api.json_of(request_deployment(api, artifact, new_commit(api, artifact)),
                       "deploy as a commit of its own");
  } catch (const Error& error) {
    obstacle = error.what();
  }
  const HttpResponse response = request_deployment(api, artifact, job_variable("GITHUB_SHA"));
  if (response.status == 404) {
    throw Error("{} has no Pages site to deploy to; under Settings > Pages, set Source to GitHub Actions",
                api.repository());
  }
  Json deployment = api.json_of(response, "deploy to Pages, which needs `pages: write`");
  warn("{}. Deploying as this run's commit; if that was deployed before, Pages may keep the earlier index",
       obstacle);
  return deployment;
}

/// Returns the last status.
std::string await_deployment(GitHubApi& api, const std::string& path) {
  const auto deadline = Clock::now() + kLongestDeployment;
  std::string status;
  for (std::chrono::milliseconds pause(100); Clock::now() < deadline;
       pause = std::min(pause * 2, std::chrono::milliseconds(5000))) {
    std::this_thread::sleep_for(pause);
    // A new deployment may not be found at first.
    const HttpResponse response = api.send({.url = api.url(path)});
    status = response.succeeded() ? Json::parse(response.body).value("status", "")
                                  : fmt::format("HTTP status {}", response.status);
    if (is_one_of(status, {"succeed", "deployment_failed", "deployment_content_failed",
                           "deployment_cancelled", "deployment_lost"})) {
      return status;
    }
  }
  // One that is under way keeps the next from starting.
  write(api, "POST", path + "/cancel", Json::object());
  return status + " after 10 minutes";
}

}  // namespace

std::string deploy_to_pages(uint64_t artifact) try {
  GitHubApi api(job_variable("GITHUB_REPOSITORY"));
  const Json deployment = start_deployment(api, artifact);
  const Json& number = deployment.at("id");
  const std::string id = number.is_string() ? number.get<std::string>() : number.dump();
  if (const std::string status = await_deployment(api, "/pages/deployments/" + id); status != "succeed") {
    throw Error("Pages reports {}. The wheels are published; run \"Publish the index\" to try again", status);
  }
  return deployment.at("page_url");
} catch (const Json::exception& error) {
  throw Error("cannot deploy to Pages: a reply of GitHub cannot be read: {}", error.what());
}

}  // namespace wheelhouse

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

std::string version_to_deploy(GitHubApi& api, uint64_t artifact) {
  try {
    return new_commit(api, artifact);
  } catch (const Error& error) {
    warn("{}. Deploying as this run's commit; if that was deployed before, Pages keeps the earlier index",
         error.what());
    return job_variable("GITHUB_SHA");
  }
}

void await_deployment(GitHubApi& api, const std::string& id) {
  const std::string path = "/pages/deployments/" + id;
  const auto deadline = std::chrono::steady_clock::now() + kLongestDeployment;
  for (std::chrono::milliseconds pause(100);; pause = std::min(pause * 2, std::chrono::milliseconds(5000))) {
    const std::string status =
        api.json_of(api.send({.url = api.url(path)}), "follow the deployment").value("status", "");
    if (status == "succeed") {
      return;
    }
    if (is_one_of(status, {"deployment_failed", "deployment_content_failed", "deployment_cancelled",
                           "deployment_lost"})) {
      throw Error("Pages reports {}. The wheels are published; run \"Publish the index\" to try again",
                  status);
    }
    if (std::chrono::steady_clock::now() > deadline) {
      // One that is under way keeps the next from starting.
      write(api, "POST", path + "/cancel", Json::object());
      throw Error("Pages still reports {} after 10 minutes; run \"Publish the index\" to try again", status);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace

std::string deploy_to_pages(uint64_t artifact) try {
  GitHubApi api(job_variable("GITHUB_REPOSITORY"));
  const std::string version = version_to_deploy(api, artifact);
  const HttpResponse response =
      write(api, "POST", "/pages/deployments",
            {{"artifact_id", artifact}, {"pages_build_version", version}, {"oidc_token", identity_token()}});
  if (response.status == 404) {
    throw Error("{} has no Pages site to deploy to; under Settings > Pages, set Source to GitHub Actions",
                api.repository());
  }
  const Json deployment = api.json_of(response, "deploy to Pages, which needs `pages: write`");
  const Json id = deployment.value("id", Json(version));
  await_deployment(api, id.is_string() ? id.get<std::string>() : id.dump());
  return deployment.at("page_url");
} catch (const Json::exception& error) {
  throw Error("cannot deploy to Pages: a reply of GitHub cannot be read: {}", error.what());
}

}  // namespace wheelhouse

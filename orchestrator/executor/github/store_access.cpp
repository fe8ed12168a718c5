#include "executor/github/store_access.hpp"

namespace wheelhouse {
namespace {

// How the names of the secrets start. Builders get near only the pair that cannot write.
constexpr std::string_view kWrite = "AWS";
constexpr std::string_view kRead = "AWS_READ";

constexpr std::string_view kToken = R"(GITHUB_TOKEN: "${{ github.token }}")";

std::string declared(std::string_view keys) {
  return fmt::format(", {0}_ACCESS_KEY_ID: {{required: false}}, {0}_SECRET_ACCESS_KEY: {{required: false}}",
                     keys);
}

std::string given_as(std::string_view names, std::string_view keys) {
  return fmt::format(
      R"({0}_ACCESS_KEY_ID: "${{{{ secrets.{1}_ACCESS_KEY_ID }}}}", {0}_SECRET_ACCESS_KEY: "${{{{ secrets.{1}_SECRET_ACCESS_KEY }}}}")",
      names, keys);
}

std::string bucket_variables(std::string_view keys) {
  return given_as("AWS", keys) +
         R"(, AWS_REGION: "${{ vars.AWS_REGION }}", AWS_ENDPOINT_URL: "${{ vars.AWS_ENDPOINT_URL }}")";
}

std::string environment(std::string_view variables) { return fmt::format("env: {{{}}}", variables); }

void use_releases(TemplateValues& values) {
  values["reader"] = values["writer"] = values["reviewer"] = environment(kToken);
  values["to_publish"] = "{contents: write}";
  values["to_deploy"] = "{contents: write, pages: write, id-token: write}";
  values["declared_keys"] = values["declared_read_keys"] = values["passed_keys"] =
      values["passed_read_keys"] = "";
  values["pages_environment"] =
      R"(environment: {name: github-pages, url: "${{ steps.deploy.outputs.page_url }}"})";
  values["index_steps"] = render_template("parts/pages_steps.yml", values);
}

void use_buckets(TemplateValues& values, const GitHubSettings& github) {
  values["reader"] = environment(bucket_variables(kRead));
  values["writer"] = environment(bucket_variables(kWrite));
  values["reviewer"] = environment(fmt::format("{}, {}", kToken, bucket_variables(kRead)));
  values["to_publish"] = values["to_deploy"] = "{contents: read}";
  values["declared_read_keys"] = declared(kRead);
  values["declared_keys"] = declared(kRead) + declared(kWrite);
  values["passed_read_keys"] = ", " + given_as(kRead, kRead);
  values["passed_keys"] = values["passed_read_keys"] + ", " + given_as(kWrite, kWrite);
  values["pages_environment"] = "";
  values["index_steps"] = fmt::format("- run: {} index --store {} --out {}\n  {}", values.at("wheelhouse"),
                                      github.store, github.site, values.at("writer"));
}

}  // namespace

void add_store_access(TemplateValues& values, const Config& config) {
  if (config.github.store.empty()) {
    use_releases(values);
  } else {
    use_buckets(values, config.github);
  }
  // Only a build with siblings has a use for the store.
  values["builder"] = config.components.size() > 1 ? values.at("reader") : "";
}

}  // namespace wheelhouse

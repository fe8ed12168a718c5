#include "store/s3/aws_settings.hpp"

#include <cstring>
#include <ctime>
#include <nlohmann/json.hpp>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A signed URL ends with the credentials that signed it, so they are renewed well ahead.
constexpr int64_t kSecondsToSpare = 600;

std::map<std::string, IniSection> read_profiles(const char* variable, const char* usual_name) {
  const fs::path file = environment_variable(variable).value_or(
      fmt::format("{}/.aws/{}", environment_variable("HOME").value_or(""), usual_name));
  std::map<std::string, IniSection> sections;
  read_ini(read_file_if_present(file).value_or(""), sections);
  return sections;
}

/// "2026-01-31T12:00:00Z", with any fraction and offset.
int64_t seconds_of(const std::string& time) {
  std::tm parts{};
  const char* rest = strptime(time.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  std::tm zone{};
  if (rest == nullptr || strptime(rest + strspn(rest, ".0123456789"), "%z", &zone) == nullptr) {
    throw Error("the Expiration that credential_process printed is not a time like 2026-01-31T12:00:00Z");
  }
  return timegm(&parts) - zone.tm_gmtoff;
}

// No message quotes what it printed, or its command line: either may hold a secret.
AwsCredentials ask_process(const std::string& command) {
  const CapturedOutput output = capture_output({.arguments = {"/bin/sh", "-c", command}});
  if (!output.exit.succeeded()) {
    throw Error("the credential_process of the AWS profile failed with status {}:\n    {}",
                output.exit.status, indented(output.err));
  }
  try {
    const nlohmann::json answer = nlohmann::json::parse(output.out);
    const auto text_of = [&](const char* key) {
      return answer.contains(key) && !answer[key].is_null() ? answer[key].get<std::string>() : "";
    };
    if (answer.at("Version") == 1) {
      return {answer.at("AccessKeyId"), answer.at("SecretAccessKey"), text_of("SessionToken"),
              text_of("Expiration").empty() ? INT64_MAX : seconds_of(text_of("Expiration"))};
    }
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  throw Error(
      "the credential_process of the AWS profile must print JSON with Version 1, AccessKeyId and "
      "SecretAccessKey");
}

std::string variable(const char* name) { return std::string(trim(environment_variable(name).value_or(""))); }

}  // namespace

AwsSettings::AwsSettings() : profile_name_(environment_variable("AWS_PROFILE").value_or("default")) {
  std::map<std::string, IniSection> config = read_profiles("AWS_CONFIG_FILE", "config");
  // Merging keeps what is already there.
  profile_ = read_profiles("AWS_SHARED_CREDENTIALS_FILE", "credentials")[profile_name_];
  profile_.merge(config["profile " + profile_name_]);
  if (profile_name_ == "default") {
    profile_.merge(config["default"]);
  } else if (profile_.empty()) {
    throw Error("AWS_PROFILE names the profile '{}', which neither of AWS's config and credentials files has",
                profile_name_);
  }
  region = setting("region", {"AWS_REGION", "AWS_DEFAULT_REGION"});
  region = region.empty() ? "us-east-1" : region;
  if (!is_made_of(region, "-_")) {
    throw Error("'{}' is not the name of a region, such as us-east-1; check AWS_REGION and the profile",
                region);
  }
  endpoint = setting("endpoint-url", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
  while (endpoint.ends_with('/')) {
    endpoint.pop_back();
  }
  if (!endpoint.empty() &&
      (contains(endpoint, "@") || !is_one_of(split_once(endpoint, "://").first, {"http", "https"}))) {
    throw Error(
        "AWS_ENDPOINT_URL, or the profile's endpoint_url, must be like https://HOST, with no password");
  }
  ca_file = setting("ca-bundle", {"AWS_CA_BUNDLE"});
}

std::string AwsSettings::setting(const std::string& key, std::initializer_list<const char*> variables) const {
  for (const char* name : variables) {
    if (std::string value = variable(name); !value.empty()) {
      return value;
    }
  }
  return profile_.contains(key) ? profile_.at(key) : "";
}

AwsCredentials AwsSettings::find_credentials() const {
  AwsCredentials found{variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                       variable("AWS_SESSION_TOKEN")};
  if (found.key_id.empty() && found.secret.empty()) {
    for (const char* key : {"role-arn", "sso-session", "sso-start-url"}) {
      if (profile_.contains(key) && !profile_.contains("credential-process")) {
        throw Error(
            "the AWS profile '{0}' has {1}, which wheelhouse leaves to AWS's own tool. Use another profile "
            "with "
            "`credential_process = aws configure export-credentials --profile {0}`",
            profile_name_, replace_all(key, "-", "_"));
      }
    }
    found = {setting("aws-access-key-id"), setting("aws-secret-access-key"), setting("aws-session-token")};
  }
  if (found.key_id.empty() != found.secret.empty()) {
    throw Error(
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY go together, as do a profile's two keys; one is "
        "missing");
  }
  const std::string process = setting("credential-process");
  return found.key_id.empty() && !process.empty() ? ask_process(process) : found;
}

AwsCredentials AwsSettings::credentials() {
  const std::scoped_lock lock(mutex_);
  if (credentials_.expiry - kSecondsToSpare < std::time(nullptr)) {
    credentials_ = find_credentials();
  }
  return credentials_;
}

}  // namespace wheelhouse

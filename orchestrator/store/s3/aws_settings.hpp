#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "os/ini.hpp"

namespace wheelhouse {

struct AwsCredentials {
  /// Empty if there are none, so that requests go unsigned.
  std::string key_id;
  std::string secret;
  std::string session_token;
  /// Seconds since the epoch.
  int64_t expiry = INT64_MAX;
};

/// What AWS's own tools would take from the AWS_ variables and the profile files. It asks no metadata
/// service.
class AwsSettings {
 public:
  AwsSettings();

  /// Those of a credential_process are renewed before they expire. Any thread may call this.
  AwsCredentials credentials();

  std::string region;
  /// Empty for AWS itself.
  std::string endpoint;
  std::string ca_file;

 private:
  std::string setting(const std::string& key, std::initializer_list<const char*> variables = {}) const;
  AwsCredentials find_credentials() const;

  std::string profile_name_;
  IniSection profile_;
  std::mutex mutex_;
  AwsCredentials credentials_{.expiry = 0};
};

}  // namespace wheelhouse

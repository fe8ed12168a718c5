#include "maintain/pin_program.hpp"

#include "executor/github/program_release.hpp"
#include "maintain/config_edit.hpp"
#include "os/files.hpp"

namespace wheelhouse {

void pin_program(const fs::path& file, const std::string& tag) {
  ConfigEdit edit(file);
  GitHubSettings settings = edit.before().github;
  if (!settings.program_url.starts_with("http")) {
    throw Error(
        "to find a release, github.program.url in {} must be the https address of wheelhouse's repository",
        display_path(file));
  }
  settings.program_ref = tag;
  std::map<std::string, std::string> hashes = fetch_release_hashes(settings);
  // A CPU that this release lacks must not keep the hash of an earlier one.
  for (const auto& [arch, earlier] : settings.program_sha256) {
    hashes.emplace(arch, "");
  }
  edit.editor().put({"github", "program", "ref"}, tag);
  for (const auto& [arch, sha256] : hashes) {
    edit.editor().put({"github", "program", "sha256", arch}, sha256);
  }
  const Config after = edit.after();
  Transaction transaction;
  edit.save(transaction);
  update_workflows(after, transaction, &edit.before());
  transaction.commit();
}

}  // namespace wheelhouse

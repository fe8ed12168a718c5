#include "maintain/config_edit.hpp"

#include <algorithm>

#include "config/load.hpp"
#include "executor/github/write.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"

namespace wheelhouse {
namespace {

/// Not in the repository, where a command that fails must leave nothing.
fs::path lock_file_for(const fs::path& file) {
  return user_cache_folder() / "locks" / sha256_of(fs::weakly_canonical(file).native());
}

}  // namespace

ConfigEdit::ConfigEdit(const fs::path& file)
    : lock_(lock_file_for(file), display_path(file)),
      before_(load_config(file)),
      bytes_(read_file(file)),
      editor_(bytes_, before_.file) {}

Config ConfigEdit::after() const {
  try {
    return parse_config(editor_.bytes(), before_.file);
  } catch (const Error& error) {
    throw Error("nothing was changed, as the file would become invalid:\n{}", error.what());
  }
}

void ConfigEdit::save(Transaction& transaction) const {
  if (read_file(before_.file) != bytes_) {
    throw Error("{} was changed while this command ran; run it again", display_path(before_.file));
  }
  transaction.write(before_.file, editor_.bytes());
}

void update_workflows(const Config& config, Transaction& transaction, const Config* before) {
  if (!owns_workflows(config)) {
    note("{} is not made from {}, and was left alone; `wheelhouse workflows` would write it",
         display_path(workflow_folder(config)), display_path(config.file));
    return;
  }
  const Workflows workflows = generate_workflows(config);
  const std::vector<WorkflowChange> changes = workflow_changes(workflows);
  if (const auto foreign = std::ranges::find_if(changes, &WorkflowChange::is_foreign);
      foreign != changes.end()) {
    warn("the workflows were left alone, as {}; see `wheelhouse workflows --replace`", foreign->describe());
    return;
  }
  for (const WorkflowChange& change : changes) {
    if (change.kind == WorkflowChange::Kind::remove) {
      transaction.remove(change.file);
    } else {
      transaction.write(change.file, workflows.text_by_name.at(change.file.filename().string()));
    }
  }
  // The files are new by now, so what was said of their upgrade is not among these.
  const auto known = before == nullptr ? std::vector<std::string>() : generate_workflows(*before).warnings;
  for (const std::string& warning : workflows.warnings) {
    if (std::ranges::count(known, warning) == 0) {
      warn(warning);
    }
  }
}

}  // namespace wheelhouse

#include "executor/github/write.hpp"

#include <algorithm>

#include "compat/importer.hpp"
#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Kind = WorkflowChange::Kind;

std::vector<fs::path> workflow_files(const fs::path& folder) {
  std::vector<fs::path> files = fs::exists(folder) ? list_folder(folder) : std::vector<fs::path>();
  std::erase_if(files, [](const fs::path& file) {
    return (file.extension() != ".yml" && file.extension() != ".yaml") || !fs::is_regular_file(file);
  });
  return files;
}

void refuse_foreign_files(const std::vector<WorkflowChange>& changes) {
  std::vector<std::string> lines;
  for (const WorkflowChange& change : changes) {
    if (change.is_foreign) {
      lines.push_back(change.describe());
    }
  }
  if (!lines.empty()) {
    throw Error(
        "nothing was written, because of files that wheelhouse did not generate:\n  {}\nMove away those "
        "that you want to keep. `wheelhouse workflows --replace` then overwrites or deletes the rest",
        join(lines, "\n  "));
  }
}

}  // namespace

std::string WorkflowChange::describe() const {
  std::string fault = "is missing";
  if (kind == Kind::update) {
    fault = is_foreign ? "has the name of a generated workflow" : "is out of date";
  } else if (kind == Kind::remove) {
    fault = is_foreign ? fmt::format("is {}'s, and would run beside the generated ones", kOtherTool)
                       : "is no longer needed";
  }
  return fmt::format("{} {}", display_path(file), fault);
}

std::vector<WorkflowChange> workflow_changes(const Workflows& workflows) {
  for (const fs::path& folder : {workflows.folder.parent_path(), workflows.folder}) {
    if (fs::is_symlink(folder)) {
      throw Error("{} is a link, and GitHub reads no workflow through one; make it a folder",
                  display_path(folder));
    }
  }
  std::vector<WorkflowChange> changes;
  for (const auto& [name, wanted] : workflows.text_by_name) {
    const fs::path file = workflows.folder / name;
    if (const auto text = read_file_if_present(file); !text) {
      changes.push_back({Kind::add, file});
    } else if (replace_all(*text, "\r\n", "\n") != wanted || fs::is_symlink(file)) {
      changes.push_back({Kind::update, file, !is_generated_workflow(*text)});
    }
  }
  for (const fs::path& file : workflow_files(workflows.folder)) {
    if (workflows.text_by_name.contains(file.filename().string())) {
      continue;
    }
    if (const std::string text = read_file(file);
        is_generated_workflow(text) || is_other_tools_workflow(file, text)) {
      changes.push_back({Kind::remove, file, !is_generated_workflow(text)});
    }
  }
  return changes;
}

void write_workflows(const Config& config, ForeignFiles foreign) {
  const Workflows workflows = generate_workflows(config);
  const std::vector<WorkflowChange> changes = workflow_changes(workflows);
  if (foreign == ForeignFiles::refuse) {
    refuse_foreign_files(changes);
  }
  make_folders(workflows.folder);
  for (const auto& [kind, file, is_foreign] : changes) {
    if (kind == Kind::remove) {
      remove_tree(file);
      print_result("deleted " + display_path(file));
    } else {
      write_file_atomically(file, workflows.text_by_name.at(file.filename().string()));
      print_result((is_foreign ? "replaced " : "wrote ") + display_path(file));
    }
  }
  if (changes.empty()) {
    note(display_path(workflows.folder) + " is up to date");
  }
  if (config.github.program_url.starts_with("http") && config.github.program_sha256.empty()) {
    note("each run compiles wheelhouse; `wheelhouse workflows --pin TAG` has it download a release");
  }
  for (const std::string& line : workflows.warnings) {
    warn(line);
  }
}

}  // namespace wheelhouse

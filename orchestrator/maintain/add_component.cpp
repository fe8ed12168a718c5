#include "maintain/add_component.hpp"

#include <algorithm>

#include "config/find_builder.hpp"
#include "config/values.hpp"
#include "maintain/builder_script.hpp"
#include "maintain/config_edit.hpp"
#include "maintain/fetched_source.hpp"
#include "maintain/releases.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/paths.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

void require_free_name(const Config& config, const std::string& name) {
  if (!is_valid_package_name(name) || name == "all") {
    throw UsageError(
        "'{}' cannot name a component; use letters and digits with - _ or . between them, and not 'all'",
        name);
  }
  for (const std::string& taken : config.component_names()) {
    if (normalize_package_name(taken) == normalize_package_name(name)) {
      throw Error("{} already has the component '{}'; `wheelhouse bump {} REF` changes its ref",
                  display_path(config.file), taken, taken);
    }
  }
}

fs::path from_root(const Config& config, const std::string& typed) {
  return tidy_path(fs::weakly_canonical(fs::absolute(typed))).lexically_relative(config.root);
}

std::string url_for_file(const Config& config, const std::string& typed) {
  if (typed.starts_with("http") && without_credentials(typed) != typed) {
    throw UsageError(
        "--url holds credentials, which would be written to {}; keep them in ~/.netrc or a "
        "credential helper",
        display_path(config.file));
  }
  const bool is_relative_path = !contains(typed, ":") && fs::path(typed).is_relative();
  return is_relative_path ? from_root(config, typed).string() : values::remote(typed);
}

std::string folder_for_file(const Config& config, const std::string& typed) {
  const fs::path folder = from_root(config, typed);
  if (*folder.begin() == "..") {
    throw Error(
        "--path {} is outside the repository {}; move it inside, or use --url if it is a git repository",
        typed, config.root.string());
  }
  return folder.string();
}

std::string choose_builder(const Config& config, const AddRequest& request) {
  std::string builder =
      request.builder.empty() ? replace_all(normalize_package_name(request.name), "-", "_") : request.builder;
  if (is_shared_script(builder)) {
    throw Error("{}.sh is what builders share; name another script with --builder", builder);
  }
  if (const auto script = find_builder(config.root, builder); script && request.builder.empty()) {
    throw Error("{} exists; pass `--builder {}` to use it, or another name to have a new one written",
                script->string(), builder);
  }
  return builder;
}

/// Enough of a row to fetch its source. For a folder of the repository, the ref may still be empty.
Row draft_row(const Config& config, const AddRequest& request) {
  Row row{.component = {.name = request.name, .ref = request.ref, .sdist = request.sdist},
          .target = config.build_matrix.front(),
          .settings = {.builder = choose_builder(config, request)}};
  if (!request.url.empty()) {
    row.component.url = url_for_file(config, request.url);
  }
  if (!request.path.empty()) {
    row.settings.path = request.url.empty() ? folder_for_file(config, request.path) : request.path;
  }
  if (source_kind(config, row) == SourceKind::folder) {
    if (!fs::is_directory(config.root / row.settings.path)) {
      throw Error("--path {} is not a folder; create it, or correct the path", request.path);
    }
  } else if (request.ref.empty()) {
    row.component.ref = standing_of(config, row).newest.value_or("");
    if (row.component.ref.empty()) {
      throw Error("cannot tell the newest release of {}; say what to build with --ref", request.name);
    }
    note("the newest release of {} is {}", request.name, row.component.ref);
  }
  return row;
}

[[noreturn]] void refuse_other_project(const fs::path& folder, const AddRequest& request) {
  const std::vector<fs::path> entries = list_folder(folder);
  const auto inner = std::ranges::find_if(entries, is_python_project);
  const bool has_inner = inner != entries.end() && request.sdist.empty();
  throw Error("the source of {} has no pyproject.toml and no setup.py; {}", request.name,
              has_inner
                  ? fmt::format("did you mean `--path {}`?", (request.path / inner->filename()).string())
                  : "write a script that builds its wheel, and name it with --builder");
}

ProjectSurvey survey_source(const Config& config, const Row& draft, const AddRequest& request,
                            bool has_builder) {
  Sources sources(config);
  const FetchedSource source(sources, draft);
  if (is_python_project(source.folder())) {
    return survey_project(source.folder());
  }
  if (!has_builder) {
    refuse_other_project(source.folder(), request);
  }
  const std::string reason = "the default, as only its builder knows how it is built";
  return {.portable = {false, reason}, .requires_torch = {true, reason}, .requires_cuda = {true, reason}};
}

void warn_of_torch_pins(const Config& config, const std::string& name, const ProjectMetadata& project) {
  for (const std::string& torch : values_of(config.build_matrix, MatrixAxis::torch)) {
    if (const auto requirement = project.requirement_against_torch(torch)) {
      warn(
          "{} requires {}, which excludes the matrix's torch {}. Take another --ref, keep it to "
          "other rows with "
          "torch_versions, or lift the pin with a patch",
          name, *requirement, torch);
    }
  }
}

Addition from_source(const Config& config, const AddRequest& request) {
  Row draft = draft_row(config, request);
  const bool has_builder = find_builder(config.root, draft.settings.builder).has_value();
  const ProjectSurvey project = survey_source(config, draft, request, has_builder);
  if (draft.component.ref.empty()) {
    draft.component.ref = Version::parse(project.metadata.version) ? "v" + project.metadata.version : "local";
  }
  if (find_recipe(request.name) != nullptr && request.path.empty() && !has_builder) {
    note("{0} also has a recipe, which `wheelhouse add {0}` copies when no source is given", request.name);
  }
  Addition addition{compose_entry(config, draft, project, request.overrides), draft.settings.builder};
  addition.project = project;
  if (!has_builder) {
    addition.script = compose_builder(project, addition.entry.node.find("torch_cuda_arch_list") != nullptr);
  }
  return addition;
}

Addition from_recipe(const Config& config, const AddRequest& request, const Recipe& recipe) {
  const Row draft{.component = {.name = request.name,
                                .ref = request.ref.empty() ? recipe.version() : request.ref,
                                .url = text_in(recipe.entry, "url"),
                                .sdist = text_in(recipe.entry, "sdist")},
                  .settings = {.builder = choose_builder(config, request)}};
  Addition addition{entry_from_recipe(config, draft, recipe, request.overrides), draft.settings.builder};
  if (!find_builder(config.root, addition.builder)) {
    addition.script = recipe.file("build.sh");
  }
  if (const YamlNode* patches = recipe.entry.find("patches")) {
    for (const YamlNode& patch : patches->children) {
      addition.patches[config.root / patch_path(recipe, patch.text)] = recipe.file(patch.text);
    }
  }
  note("the recipe is for {} {}\n  how far wheelhouse's authors have tried it: {}{}{}", recipe.name,
       recipe.version(), recipe.tested, recipe.notes.empty() ? "" : "\n  worth knowing: ", recipe.notes);
  return addition;
}

}  // namespace

Addition prepare_addition(const Config& config, const AddRequest& request) {
  return request.has_source() ? from_source(config, request)
                              : from_recipe(config, request, *find_recipe(request.name));
}

AddedComponent add_component(const fs::path& file, const AddRequest& request) {
  ConfigEdit edit(file);
  require_free_name(edit.before(), request.name);
  Addition addition = prepare_addition(edit.before(), request);
  warn_of_torch_pins(edit.before(), request.name, addition.project.metadata);
  edit.editor().append({"components"}, addition.entry.node);
  const Config after = edit.after();

  Transaction transaction;
  if (!addition.script.empty()) {
    write_builder(after.root, addition.builder, addition.script, transaction);
  }
  for (const auto& [patch, text] : addition.patches) {
    if (read_file_if_present(patch).value_or(std::string(text)) != text) {
      throw Error("{} exists, and is not the recipe's; move it away", display_path(patch));
    }
    transaction.write(patch, text);
  }
  edit.save(transaction);
  update_workflows(after, transaction, &edit.before());
  transaction.commit();
  return {std::move(addition.entry), select_rows(after, {.component = request.name})};
}

}  // namespace wheelhouse

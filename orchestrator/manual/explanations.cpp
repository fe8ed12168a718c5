#include "manual/explanations.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "audit/report.hpp"
#include "config/schema.hpp"
#include "maintain/recipe.hpp"
#include "os/embedded_files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

const EmbeddedFiles& explanation_files();
const EmbeddedFiles& manual_pages();

namespace {

void add_detail(Explanation& entry, std::string_view label, std::string_view text) {
  if (!text.empty()) {
    entry.details.emplace_back(label, text);
  }
}

/// The file maps each section to its names, and each of those to its meaning and its details.
void add_listed(std::vector<Explanation>& all, const std::string& kind) {
  const std::string file = kind + "s.yaml";
  Problems problems;
  const YamlDocument document = parse_yaml(explanation_files().at(file), file, problems);
  problems.throw_if_any(file, document.text);
  for (const YamlNode& section : document.root.children) {
    for (const YamlNode& node : section.children) {
      Explanation entry{kind, section.key, node.key, text_in(node, "meaning")};
      for (const char* label : {"level", "fix", "default"}) {
        add_detail(entry, label, text_in(node, label));
      }
      entry.page = kind == "code" ? page_of_code(node.key) : "docs/reference/variables.md";
      all.push_back(std::move(entry));
    }
  }
}

/// As GitHub makes it.
std::string anchor_of(std::string_view heading) {
  std::string anchor = replace_all(to_lower(heading), " ", "-");
  std::erase_if(anchor, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '-' && c != '_';
  });
  return anchor;
}

/// Each heading of the page that has text of its own.
void add_messages(std::vector<Explanation>& all) {
  std::vector<Explanation> sections;
  for (const std::string& line : split(manual_pages().at("troubleshooting.md"), '\n')) {
    if (line.starts_with("##")) {
      const std::string heading(split_once(line, " ").second);
      sections.push_back({.kind = "message",
                          .section = heading,
                          .name = anchor_of(heading),
                          .page = "docs/troubleshooting.md#" + anchor_of(heading)});
    } else if (!sections.empty()) {
      sections.back().meaning += line + "\n";
    }
  }
  for (Explanation& entry : sections) {
    entry.meaning = std::string(trim(entry.meaning));
    if (!entry.meaning.empty()) {
      all.push_back(std::move(entry));
    }
  }
}

void add_keys(std::vector<Explanation>& all) {
  const Keys own_keys(component_keys().begin(), component_keys().end() - std::ssize(setting_keys()));
  const std::vector<std::tuple<const char*, std::string, Keys>> maps = {
      {"The top level", "", top_level_keys()}, {"An entry of build_matrix", "", target_keys()},
      {"A component", "", own_keys},           {"A component, or its arch_overrides", "", setting_keys()},
      {"The index", "index.", index_keys()},   {"The index", "index.default_world.", default_world_keys()},
      {"GitHub", "github.", github_keys()},    {"GitHub", "github.program.", program_keys()},
      {"Slurm", "slurm.", slurm_keys()}};
  for (const auto& [section, parent, keys] : maps) {
    for (const Key& key : keys) {
      std::string meaning = fmt::format("{}.", key.meaning);
      meaning.front() = static_cast<char>(std::toupper(meaning.front()));
      Explanation entry{"key", section, parent + std::string(key.name), meaning};
      add_detail(entry, "default", key.by_default);
      entry.page = "docs/reference/keys.md";
      all.push_back(std::move(entry));
    }
  }
}

void add_recipes(std::vector<Explanation>& all) {
  for (const Recipe& recipe : all_recipes()) {
    Explanation entry{"recipe", "Packages", recipe.name, recipe.about + "."};
    const std::string url = text_in(recipe.entry, "url");
    add_detail(entry, "source",
               url.empty() ? "the source release " + recipe.version()
                           : fmt::format("`{}` at `{}`", url, recipe.version()));
    add_detail(entry, "gpus", text_in(recipe.entry, "torch_cuda_arch_list"));
    add_detail(entry, "notes", recipe.notes);
    add_detail(entry, "tested", recipe.tested + ".");
    entry.page = "docs/reference/recipes.md#" + recipe.name;
    all.push_back(std::move(entry));
  }
}

}  // namespace

std::vector<std::string> Explanation::names() const { return split_words(name, ", "); }

bool Explanation::is_called(std::string_view typed) const {
  const std::string wanted = to_lower(typed);
  if (const std::string words = anchor_of(typed); kind == "message" && contains(words, "-")) {
    // A heading may quote several messages, each in its own backticks.
    return contains(name, words) || std::ranges::any_of(split(section, '`'), [&](const std::string& quoted) {
             return split_words(quoted, " ,").size() > 1 && contains(section, "`" + quoted + "`") &&
                    contains(words, anchor_of(quoted));
           });
  }
  return std::ranges::any_of(names(), [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), wanted.c_str(), FNM_CASEFOLD) == 0 || pattern.ends_with("." + wanted);
  });
}

std::vector<Explanation> all_explanations() {
  std::vector<Explanation> all;
  add_listed(all, "code");
  add_messages(all);
  add_keys(all);
  add_listed(all, "variable");
  add_recipes(all);
  return all;
}

}  // namespace wheelhouse

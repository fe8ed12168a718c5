#include "maintain/recipe.hpp"

#include <algorithm>

#include "os/embedded_files.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

const EmbeddedFiles& recipe_files();

namespace {

Recipe read_recipe(const fs::path& file, std::string_view text) {
  Problems problems;
  const YamlNode root = parse_yaml(text, file, problems).root;
  problems.throw_if_any(file, text);
  return {.name = file.parent_path(),
          .about = text_in(root, "about"),
          .notes = text_in(root, "notes"),
          .tested = text_in(root, "tested"),
          .requires_python = text_in(root, "requires_python"),
          .fits_every_python = text_in(root, "fits_every_python") == "true",
          .cpu_minutes = static_cast<double>(parse_unsigned(text_in(root, "cpu_minutes")).value_or(0)),
          .entry = *root.find("component")};
}

std::vector<Recipe> read_recipes() {
  std::vector<Recipe> recipes;
  for (const auto& [path, text] : recipe_files()) {
    if (path.ends_with("/recipe.yaml")) {
      recipes.push_back(read_recipe(path, text));
    }
  }
  std::ranges::sort(recipes, {}, &Recipe::name);
  return recipes;
}

/// A misspelling, a part of the name, or the name with more to it.
bool is_near(const std::string& typed, const std::string& name) {
  const auto run_together = [](const std::string& text) { return replace_all(text, "-", ""); };
  return closest_match(typed, {name}) || contains(run_together(typed), run_together(name)) ||
         (typed.size() >= 3 && contains(run_together(name), run_together(typed)));
}

}  // namespace

std::string text_in(const YamlNode& map, std::string_view key) {
  const YamlNode* node = map.find(key);
  return node == nullptr ? "" : node->text;
}

std::string_view Recipe::file(std::string_view file_name) const {
  return recipe_files().at(fmt::format("{}/{}", name, file_name));
}

const std::vector<Recipe>& all_recipes() {
  static const std::vector<Recipe> recipes = read_recipes();
  return recipes;
}

const Recipe* find_recipe(std::string_view name) {
  return find_by(all_recipes(), normalize_package_name(name), &Recipe::name);
}

std::string advise_on_recipe(std::string_view name) {
  std::vector<std::string> near;
  for (const Recipe& recipe : all_recipes()) {
    if (is_near(normalize_package_name(name), recipe.name)) {
      near.push_back(recipe.name);
    }
  }
  return near.empty() ? "`wheelhouse recipes` lists them"
                      : fmt::format("did you mean {}?", join(near, " or "));
}

}  // namespace wheelhouse

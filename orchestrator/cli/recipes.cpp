#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "maintain/recipe.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

void print_recipes_as_json() {
  auto recipes = nlohmann::ordered_json::array();
  for (const Recipe& recipe : all_recipes()) {
    recipes.push_back({{"name", recipe.name},
                       {"version", recipe.version()},
                       {"about", recipe.about},
                       {"tested", recipe.tested}});
  }
  print_json(recipes.dump(2));
}

void print_recipes() {
  constexpr size_t kCommitLength = 40;
  Table table;
  for (const Recipe& recipe : all_recipes()) {
    const std::string& version = recipe.version();
    table.push_back(
        {recipe.name, version.size() == kCommitLength ? version.substr(0, 7) : version, recipe.about});
    table.push_back({"", "", "tested: " + recipe.tested});
  }
  print_table(table);
}

Action declare_recipes(Options& options) {
  const auto& as_json = options.flag("--json", "Print JSON");
  const auto& usage =
      options.text("--usage", "RECIPE", "Print a short Python program that tries the installed package");
  options.example("", "What `wheelhouse add NAME` knows, and how far each was really run");
  options.example(fmt::format("--usage {} > try.py", all_recipes().front().name),
                  "Save that recipe's usage check");

  return [&](const GlobalOptions& /*global*/) {
    if (usage.empty()) {
      (as_json ? print_recipes_as_json : print_recipes)();
      return 0;
    }
    if (as_json) {
      throw UsageError("--usage prints Python, and does not go with --json");
    }
    const Recipe* recipe = find_recipe(usage);
    if (recipe == nullptr) {
      throw UsageError("--usage: there is no recipe for '{}'; {}", usage, advise_on_recipe(usage));
    }
    for (const std::string& line : split(trim(recipe->file("usage.py")), '\n')) {
      print_result(line);
    }
    return 0;
  };
}

const Registration kRecipes(175, "recipes", declare_recipes,
                            "List the packages that `add` knows how to build");

}  // namespace
}  // namespace wheelhouse

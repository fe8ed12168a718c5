#include <regex>

#include "compat/outputs.hpp"
#include "config/dialect.hpp"
#include "config/find_builder.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "source/builder_files.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kLongestLine = 1000;

/// A manifest lists what a script sources, and nothing else that it names.
void add_sourced_files(std::set<fs::path>& files, const Config& config, const fs::path& script,
                       BuilderFiles& search) {
  static const std::regex command(R"((^|[;&|{(]|\b(then|do|else))\s*(source|\.)\s+([^#]*))");
  static const std::regex variable(R"("?\$\{?\w+\}?"?([\s;].*)?)");
  if (!files.insert(script).second || !fs::is_regular_file(config.root / script)) {
    return;
  }
  std::string earlier_lines;
  for (const std::string& line : split(replace_all(read_file(config.root / script), "\\\n", " "), '\n')) {
    if (trim(line).starts_with('#') || line.size() > kLongestLine) {
      continue;
    }
    earlier_lines += line + " ";
    if (std::smatch match; std::regex_search(line, match, command)) {
      // A variable was set further up.
      const std::string words = std::regex_match(match.str(4), variable) ? earlier_lines : match.str(4);
      for (const fs::path& file : search.named_in(words, script)) {
        if (words != earlier_lines || file.extension() == ".sh") {
          add_sourced_files(files, config, file, search);
        }
      }
    }
  }
}

/// Most rows share their scripts.
const std::set<fs::path>& with_sourced_files(const Config& config, const fs::path& script) {
  static std::map<fs::path, std::set<fs::path>> known;
  std::set<fs::path>& files = known[config.root / script];
  if (files.empty()) {
    BuilderFiles search(config, script);
    add_sourced_files(files, config, script, search);
  }
  return files;
}

}  // namespace

BuildInputs read_build_inputs(const Config& config, const Settings& settings) {
  const fs::path& verl_folder = dialect().builder_folder;
  const fs::path script =
      find_builder(config.root, settings.builder).value_or(verl_folder / (settings.builder + ".sh"));

  std::set<fs::path> files = with_sourced_files(config, script);
  if (config.release_tags == TagScheme::python) {
    files.insert({".github/workflows/_build.yml", script.parent_path() / "common.sh"});
  } else {
    files.emplace(".github/actions/build-toolchain/action.yml");
    if (settings.requires_cudnn) {
      files.merge(std::set(with_sourced_files(config, verl_folder / "provision/install_cudnn.sh")));
    }
  }
  files.insert(settings.patches.begin(), settings.patches.end());

  BuildInputs inputs{.script = script.string()};
  for (const fs::path& file : files) {
    if (fs::is_regular_file(config.root / file)) {
      inputs.sha256_by_path[file.lexically_normal().string()] = sha256_of_file(config.root / file);
    }
  }
  return inputs;
}

}  // namespace wheelhouse

#include "toolchain/installer.hpp"

#include "host/uv.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

Installer::Installer(fs::path folder, FolderState state, Progress& progress)
    : folder_(std::move(folder)), state_(state), progress_(progress) {}

CapturedOutput Installer::attempt(const std::vector<std::string>& arguments) const {
  Process process = uv_process(arguments);
  // Away from any project whose uv settings would apply.
  process.folder = folder_.root_path();
  process.environment["VIRTUAL_ENV"] = folder_;
  process.environment["NO_COLOR"] = "1";
  if (state_ == FolderState::altered) {
    // Installed files are hard links into uv's cache, so an edit may have reached that too.
    process.environment["UV_NO_CACHE"] = "1";
  }
  // Away from a terminal, uv names each large file when it starts and when it has it.
  OutputLines lines;
  std::map<std::string, size_t> counts;
  return capture_output(process, [&](std::string_view output) {
    progress_.log(output);
    for (const std::string& line : lines.add(output)) {
      if (const std::string word(split_once(trim(line), " ").first); word.starts_with("Download")) {
        ++counts[word];
        progress_.set_done(fmt::format("{}/{} downloads", counts["Downloaded"], counts["Downloading"]));
      }
    }
  });
}

void Installer::run(std::string_view action, const std::vector<std::string>& arguments) const {
  if (const CapturedOutput output = attempt(arguments); !output.exit.succeeded()) {
    throw Error("cannot {}:\n    {}", action, indented(output.err));
  }
}

void Installer::create_environment(const fs::path& python) const {
  run("make a virtual environment", {"venv", "--quiet", "--no-project", "--python", python, folder_});
}

std::optional<std::string> installed_version(const fs::path& site_packages, std::string_view name) {
  for (const fs::path& entry : list_folder(site_packages)) {
    const std::string stem = entry.stem();
    const auto [distribution, version] = split_once(stem, "-");
    if (entry.extension() == ".dist-info" && distribution == name) {
      return std::string(version);
    }
  }
  return std::nullopt;
}

}  // namespace wheelhouse

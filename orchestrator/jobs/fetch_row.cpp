#include "jobs/fetch_row.hpp"

#include <nlohmann/json.hpp>

#include "config/find_builder.hpp"
#include "host/offline.hpp"
#include "launcher/ccache.hpp"
#include "os/atomic_file.hpp"
#include "os/embedded_files.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "source/builder_files.hpp"
#include "toolchain/conda_tools.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

const EmbeddedFiles& job_scripts();

namespace {

using Json = nlohmann::json;

/// The status of fetch_requirements.py when it has passed over something that it could not get.
constexpr int kIncomplete = 3;

Progress start_progress(const Config& config, const Row& row) {
  return {row.label(), config.state_folder() / "logs" / (row.id() + ".fetch.log")};
}

/// Runs in the row's own Python, so that pip picks what it would pick in the build.
void download_packages(const Row& row, const Toolchain& toolchain, const fs::path& folder,
                       const Json& request, Progress& progress) {
  progress.start_phase("fetching requirements");
  const fs::path index = fetched_index();
  const FileLock lock(index.string() + ".lock", "the fetched requirements");
  const Process python{
      .arguments = {toolchain.python, "-I", "-c", std::string(job_scripts().at("fetch_requirements.py")),
                    index, request.dump()},
      .folder = folder,
      .environment = toolchain.environment};
  const CapturedOutput output = capture_output(python, [&](std::string_view text) { progress.log(text); });
  if (output.exit.status == kIncomplete) {
    warn("{}: some requirements were not fetched:\n    {}", row.label(), indented(output.err));
  } else if (!output.exit.succeeded()) {
    throw Error("cannot fetch its requirements:\n    {}", indented(output.err));
  }
}

std::vector<std::string> shell_scripts_of(const Config& config, const Row& row) {
  std::vector<std::string> scripts;
  for (const fs::path& file :
       BuilderFiles(config, find_builder(config.root, row.settings.builder).value()).files) {
    if (file.extension() == ".sh") {
      scripts.push_back(config.root / file);
    }
  }
  return scripts;
}

std::vector<std::string> own_packages(const Config& config) {
  std::vector<std::string> packages = config.component_names();
  for (const Row& row : all_rows(config)) {
    std::ranges::copy(row.settings.wheel_packages, std::back_inserter(packages));
  }
  std::ranges::sort(packages);
  packages.erase(std::ranges::unique(packages).begin(), packages.end());
  return packages;
}

bool installs_dependencies(const Config& config, const Row& row) {
  return row.settings.imports_from_wheels || !row.settings.imports.empty() ||
         std::ranges::any_of(config.components, [&](const ComponentEntry& other) {
           return std::ranges::count(other.component.build_requires, row.component.name) > 0;
         });
}

/// Online, these are installed on first use. Most builds can do without either.
void fetch_compiler_tools(const Row& row, Progress& progress) {
  try {
    progress.start_phase("fetching ccache and patchelf");
    install_ccache();
    fetched_patchelf(progress);
  } catch (const Error& error) {
    warn("{}: {}", row.label(), error.what());
  }
}

fs::path dependencies_mark(const Built& built) {
  return fetched_index() / ".done" / built.record.wheels.at(0).sha256;
}

fs::path machine_file(const Config& config, const Row& row) {
  return config.state_folder() / "fetched" / row.id();
}

}  // namespace

void fetch_row(const Config& config, const ResolvedRow& resolved, Sources& sources,
               const std::vector<std::string>& requirements) {
  const Row& row = resolved.row;
  Progress progress = start_progress(config, row);
  const TemporaryFolder scratch;
  progress.start_phase("fetching the source");
  // Only a checkout tells which submodules there are.
  const Checkout checkout = sources.check_out(row, resolved.source, scratch / "source");
  const Toolchain toolchain = prepare_toolchain(config, row, scratch.path(), progress);
  if (!row.component.portable) {
    fetch_compiler_tools(row, progress);
  }
  download_packages(row, toolchain, checkout.component_folder,
                    {{"scripts", shell_scripts_of(config, row)},
                     {"requirements", requirements},
                     {"own_packages", own_packages(config)},
                     {"with_dependencies", installs_dependencies(config, row)}},
                    progress);
}

void fetch_dependencies(const Config& config, const Row& row, const Built& built,
                        const std::vector<Built>& siblings) {
  Progress progress = start_progress(config, row);
  const TemporaryFolder scratch;
  std::vector<fs::path> wheels = built.wheels();
  for (const Built& sibling : siblings) {
    std::ranges::copy(sibling.wheels(), std::back_inserter(wheels));
  }
  download_packages(
      row, prepare_toolchain(config, row, scratch.path(), progress), scratch.path(),
      {{"wheels", collect(wheels, [](const fs::path& file) { return fs::absolute(file).string(); })},
       {"may_compile", !row.settings.imports_from_wheels}},
      progress);
  write_file(dependencies_mark(built), "");
}

bool has_fetched_dependencies(const Built& built) { return fs::exists(dependencies_mark(built)); }

FetchingMachine FetchingMachine::this_one() { return {this_program(), fs::absolute(user_cache_folder())}; }

void note_fetching_machine(const Config& config, const ResolvedRow& resolved) {
  const FetchingMachine machine = FetchingMachine::this_one();
  write_file_atomically(machine_file(config, resolved.row),
                        join({resolved.fingerprint.text(), machine.program, machine.cache}, "\n"));
}

std::optional<FetchingMachine> find_fetching_machine(const Config& config, const ResolvedRow& resolved) {
  const auto lines = split(read_file_if_present(machine_file(config, resolved.row)).value_or(""), '\n');
  return lines.size() == 3 && lines[0] == resolved.fingerprint.text()
             ? std::optional(FetchingMachine{lines[1], lines[2]})
             : std::nullopt;
}

}  // namespace wheelhouse

#include "host/conda.hpp"

#include "host/cache.hpp"
#include "host/machine.hpp"
#include "host/python.hpp"
#include "host/uv.hpp"
#include "os/embedded_files.hpp"
#include "os/files.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"

namespace wheelhouse {

const EmbeddedFiles& host_scripts();

namespace {

/// The last one that runs under Python 3.8 and 3.9, which RHEL 8 and 9 have.
constexpr std::string_view kRattlerVersion = "0.25.0";

fs::path client_folder(const Python& python) {
  fs::path folder = conda_prefix(fmt::format("client-{}", kRattlerVersion));
  ensure_cached_folder(folder, "the conda client", [&](FolderState) {
    Process uv = uv_process({"pip", "install", "--python", python.program, "--target", folder,
                             fmt::format("py-rattler=={}", kRattlerVersion), "pyyaml==6.0.3"});
    uv.folder = folder.root_path();
    if (const CapturedOutput output = capture_output(uv); !output.exit.succeeded()) {
      throw Error("cannot install the conda client:\n    {}", indented(output.err));
    }
  });
  return folder;
}

fs::path download_folder() {
  if (const auto chosen = environment_variable("RATTLER_CACHE_DIR")) {
    return fs::absolute(*chosen);
  }
  fs::path folder = user_cache_folder() / "conda/downloads";
  use_cache_entry(folder);
  return folder;
}

}  // namespace

void install_conda_packages(const fs::path& prefix, const std::vector<std::string>& specs, FolderState state,
                            const ByteSink& output) {
  const std::optional<Python> python = find_python({});
  if (!python) {
    throw Error("the conda client needs some Python 3, and none was found; run `uv python install`");
  }
  // Installed files are hard links into the downloads, so an edit may have reached those too.
  std::optional<TemporaryFolder> fresh;
  const fs::path downloads =
      state == FolderState::altered ? fresh.emplace(prefix.parent_path()).path() : download_folder();

  // uv's environment has the proxy and the certificates that pip uses.
  Process client = uv_process({});
  client.arguments = {python->program, "-sSB",   "-c", std::string(host_scripts().at("conda_client.py")),
                      prefix,          downloads};
  client.arguments.insert(client.arguments.end(), specs.begin(), specs.end());
  client.folder = client_folder(*python);
  client.environment["CONDA_PREFIX"] = environment_variable("CONDA_PREFIX").value_or("");
  client.environment["PYTHONPATH"] = client.folder;
  if (const CapturedOutput result = capture_output(client, output); !result.exit.succeeded()) {
    throw Error("cannot install {} from conda-forge (channel_alias in ~/.condarc can name a mirror):\n    {}",
                join(specs, ", "),
                result.err.empty() ? fmt::format("the client ended with status {}", result.exit.status)
                                   : indented(result.err));
  }
}

fs::path conda_prefix(std::string_view name) {
  // The path is written into installed files, and programs compare it with their own real one.
  return fs::weakly_canonical(user_cache_folder()) / "conda" / fmt::format("{}-{}", name, host_arch());
}

std::string conda_packages_in(const fs::path& prefix) {
  std::vector<std::string> packages;
  for (const fs::path& record : list_folder(prefix / "conda-meta")) {
    if (record.extension() == ".json") {
      packages.push_back(record.stem());
    }
  }
  return join(packages, " ");
}

}  // namespace wheelhouse

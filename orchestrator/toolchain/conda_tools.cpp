#include "toolchain/conda_tools.hpp"

#include "audit/checks.hpp"
#include "host/conda.hpp"
#include "host/machine.hpp"
#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "toolchain/library_stub.hpp"

namespace wheelhouse {
namespace {

/// Every nvcc of CUDA 12 and 13 accepts it, and it has the C++20 that torch needs. With GCC 13, <iostream>
/// alone would bring a second copy of the standard streams into a wheel for an older system.
constexpr std::string_view kGccVersion = "12.4.0";

/// conda's Python has extensions use its own folders, at run time too, and its own linker.
constexpr std::string_view kPlainFlags = R"python(
import os as _os, re as _re, sys as _sys
_prefix = _re.escape(_os.path.realpath(_sys.base_prefix))
_own = _re.compile(r"(-B ?|-isystem ?|-I|-L|-Wl,-rpath(-link)?,)" + _prefix + r"/\S+")
for _name in ("CC", "CXX", "CFLAGS", "CPPFLAGS", "LDFLAGS", "LDSHARED", "LDCXXSHARED", "BLDSHARED"):
    if _name in build_time_vars:
        build_time_vars[_name] = _own.sub("", build_time_vars[_name])
)python";

std::string triplet() { return host_arch().text() + "-conda-linux-gnu"; }

// Installed files may be hard links into the downloads, so these are replaced and never written to.

void use_plain_flags(const fs::path& library) {
  for (const fs::path& file : list_folder(library)) {
    if (file.filename().native().starts_with("_sysconfigdata") && file.extension() == ".py") {
      write_file_atomically(file, read_file(file).append(kPlainFlags));
    }
  }
}

/// The linker takes from the old systems' libraries all that they have, and links in only the rest. A whole
/// static libstdc++ would have locales of its own, and a stream that torch writes a number to would fail.
void link_for_older_systems(const fs::path& prefix, const std::string& glibc) {
  const fs::path own = prefix / "lib/gcc" / triplet() / kGccVersion;
  write_file_atomically(own / "specs",
                        replace_all(read_file(own / "specs"), "-rpath " + (prefix / "lib").string(), ""));

  const SystemLibraries& limits = *system_libraries_with(glibc);
  const VersionLimits versions = {
      {"GLIBCXX", limits.glibcxx}, {"CXXABI", limits.cxxabi}, {"GCC", limits.gcc}, {"GLIBC", glibc}};
  for (const auto& [name, soname, archive] : {std::tuple("libstdc++.so", "libstdc++.so.6", "libstdc++.a"),
                                              {"libgcc_s.so", "libgcc_s.so.1", "libgcc.a"}}) {
    const std::string stub = fmt::format("old-{}", name);
    make_library_stub(prefix / triplet() / "lib" / soname, versions, prefix / "bin/gcc", own / stub);
    write_file_atomically(own / name, fmt::format("GROUP({} {})\n", stub, archive));
  }
}

void add_plain_names(const fs::path& bin) {
  const std::string start = triplet() + "-";
  for (const fs::path& program : list_folder(bin)) {
    if (const std::string name = program.filename(); name.starts_with(start)) {
      fs::create_symlink(name, bin / name.substr(start.size()));
    }
  }
}

}  // namespace

fs::path conda_folder(const std::string& name, const std::string& subject,
                      const std::vector<std::string>& specs, Progress& progress,
                      const std::function<void(const fs::path&)>& arrange) {
  fs::path prefix = conda_prefix(name);
  ensure_cached_folder(prefix, subject, [&](FolderState state) {
    progress.start_phase(fmt::format("installing {} from conda-forge", subject));
    install_conda_packages(prefix, specs, state, [&](std::string_view output) { progress.log(output); });
    if (arrange) {
      arrange(prefix);
    }
  });
  return prefix;
}

Python fetched_python(const PythonVersion& series, Progress& progress) {
  const std::string name = "python" + series.text();
  // The second one keeps the free-threaded build out.
  const fs::path prefix =
      conda_folder(name, "Python " + series.text(),
                   {fmt::format("python {}.*", series),
                    fmt::format("python_abi * *_cp{}{}", series.major(), series.minor())},
                   progress, [&](const fs::path& folder) { use_plain_flags(folder / "lib" / name); });
  const std::optional<Python> python = python_at(prefix / "bin" / name);
  if (!python) {
    throw Error("the Python in {} does not run here; install Python {} yourself", prefix.string(), series);
  }
  return *python;
}

fs::path fetched_patchelf(Progress& progress) {
  return conda_folder("patchelf", "patchelf", {"patchelf"}, progress) / "bin/patchelf";
}

fs::path fetched_compiler(const std::string& glibc, Progress& progress) {
  const std::string platform = host_arch() == CpuArch::x86_64() ? "linux-64" : "linux-" + host_arch().text();
  return conda_folder(
      fmt::format("gcc{}-glibc{}", kGccVersion, glibc),
      fmt::format("GCC {} for glibc {}", kGccVersion, glibc),
      {fmt::format("gxx_impl_{}=={}", platform, kGccVersion), fmt::format("sysroot_{}=={}", platform, glibc)},
      progress, [&](const fs::path& prefix) {
        add_plain_names(prefix / "bin");
        link_for_older_systems(prefix, glibc);
      });
}

}  // namespace wheelhouse

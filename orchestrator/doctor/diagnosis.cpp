#include "doctor/diagnosis.hpp"

#include "audit/installed.hpp"
#include "doctor/choice.hpp"
#include "net/http_url.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

ProblemList index_findings(const IndexContents& contents, const TreeChoice& choice) {
  ProblemList findings;
  if (choice.packages.empty()) {
    findings.push_back({"empty", Severity::error, "the index lists no wheel"});
  } else if (!contents.is_described) {
    findings.push_back(
        {"names-only", Severity::warning,
         fmt::format("the index has no wheels.json, so only file names were checked: CPU, Python, and the "
                     "glibc of a manylinux tag. GPU architectures are unknown{}",
                     choice.stack ? "" : ", and so are torch and CUDA unless a version's label names them"),
         "download a wheel and give it to `wheelhouse doctor` for a full answer"});
  }
  if (without_credentials(choice.url) != choice.url) {
    findings.push_back({"credentials", Severity::warning, "the commands leave out the index's credentials",
                        "keep them in ~/.netrc, which pip and uv both read"});
  }
  return findings;
}

IndexDiagnosis diagnose_index(const std::string& location, const std::vector<PackageRequest>& requests,
                              const LocalEnvironment& here) {
  const std::vector<std::string> names = collect(requests, &PackageRequest::name);
  const IndexContents contents = read_index(location, names);
  const TreeChoice choice = choose_tree(contents, requests, here);
  return {choice, index_findings(contents, choice), install_commands(choice, here)};
}

WheelDiagnosis diagnosis_of(const WheelReport& report, const WheelNeeds& needs,
                            const LocalEnvironment& here) {
  ProblemList findings = judge(needs, here);
  std::ranges::copy(report.summary.problems, std::back_inserter(findings));
  return {report.file, findings, needs};
}

WheelDiagnosis diagnose_installed(const PackageRequest& request, const LocalEnvironment& here) {
  const auto installed = audit_installed(request.name, here.python->program);
  if (!installed) {
    throw UsageError(
        "{} is not installed for {}, where PYTHONPATH does not count. Give its name as `pip list` shows it "
        "and its Python with --python, or an index to find it in with --index",
        request.name, here.python->program.string());
  }
  if (!satisfies(installed->name.version, request.specifiers)) {
    throw Error("{} {} is installed, which is not {}; to look for that in an index, give --index",
                request.name, installed->name.version.text(), request.specifiers);
  }
  return diagnosis_of(installed->report, needs_of(installed->name, installed->report), here);
}

}  // namespace

WheelDiagnosis diagnose_wheel(const fs::path& file, const LocalEnvironment& here) {
  if (!fs::is_regular_file(file)) {
    throw Error("there is no file {}", file.string());
  }
  // The symbols of a wheel for another CPU or Python would only bury that fact.
  const bool is_for_here =
      installers_accept(needs_of(ListedWheel{.file_name = file.filename()}, std::nullopt), here);
  const WheelReport report = audit_wheel(file, {.against = is_for_here ? here.python->program : ""});
  WheelNeeds needs = needs_of(WheelName::parse(file.filename().string()), report);
  try {
    needs.requires_python =
        MetadataFields(read_wheel_metadata(report.file)).first("Requires-Python").value_or("");
  } catch (const Error&) {
    if (report.summary.ok()) {
      throw;
    }
  }
  return diagnosis_of(report, needs, here);
}

std::optional<std::string> rebuild_command(const WheelDiagnosis& wheel, const LocalEnvironment& here) {
  const bool would_help = std::ranges::any_of(wheel.findings, [](const Problem& problem) {
    const bool is_for_another_cuda =
        problem.code == "missing-library" && contains(problem.message, "libcudart");
    return problem.severity == Severity::error &&
           (is_for_another_cuda ||
            is_one_of(problem.code, {"undefined-symbol", "gpu-arch", "ptx", "torch", "cuda", "cxx11-abi",
                                     "python", "glibc", "libstdc++"}));
  });
  if (!would_help || here.torch() == nullptr || here.torch()->cuda.empty()) {
    return std::nullopt;
  }
  const std::string gpus = join(collect(here.gpu_archs, &GpuArch::text), ",");
  return fmt::format("wheelhouse install {} --python {} --gpu-archs {}", wheel.needs.name.package(),
                     shell_word(here.python->program.native()), gpus.empty() ? "LIST" : gpus);
}

bool Diagnosis::ok() const {
  return count_errors(findings) == 0 && (!index || index->choice.ok) &&
         std::ranges::all_of(wheels,
                             [](const WheelDiagnosis& wheel) { return count_errors(wheel.findings) == 0; });
}

Diagnosis diagnose(const EnvironmentOptions& options, const std::string& index,
                   const std::vector<std::string>& subjects) {
  std::vector<fs::path> files;
  std::vector<PackageRequest> requests;
  for (const std::string& subject : subjects) {
    if (subject.ends_with(".whl")) {
      files.emplace_back(subject);
      continue;
    }
    PackageRequest request = PackageRequest::parse(subject);
    if (PackageRequest* same = find_by(requests, request.name, &PackageRequest::name)) {
      same->specifiers = join(split_words(same->specifiers + "," + request.specifiers, ","), ",");
    } else {
      requests.push_back(std::move(request));
    }
  }

  Diagnosis diagnosis{examine_environment(options)};
  diagnosis.findings = environment_findings(diagnosis.here);
  if (!diagnosis.here.python && !(index.empty() && subjects.empty())) {
    throw Error("there is no python3 on PATH; name the Python that the wheels are for with --python");
  }
  if (!index.empty()) {
    diagnosis.index = diagnose_index(index, requests, diagnosis.here);
  } else {
    for (const PackageRequest& request : requests) {
      diagnosis.wheels.push_back(diagnose_installed(request, diagnosis.here));
    }
  }
  for (const fs::path& file : files) {
    diagnosis.wheels.push_back(diagnose_wheel(file, diagnosis.here));
  }
  return diagnosis;
}

}  // namespace wheelhouse

#include "audit/audit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "audit/checks.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "config/values.hpp"
#include "os/console.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMostRows = 12;

std::string text_or_dash(const std::string& text) { return text.empty() ? "-" : text; }

Json library_json(const LibraryReport& library) {
  Json cubins = Json::object();
  Json ptx = Json::object();
  for (const auto& [code, count] : library.gpu_code) {
    (code.kind == GpuCodeKind::cubin ? cubins : ptx)[code.arch.text()] = count;
  }
  return {{"path", library.path},
          {"machine", text_or_null(library.machine)},
          {"needed", library.needed},
          {"glibc", text_or_null(library.glibc)},
          {"glibcxx", text_or_null(library.glibcxx)},
          {"gpu_archs", archs_of(library.gpu_code, GpuCodeKind::cubin)},
          {"ptx_archs", archs_of(library.gpu_code, GpuCodeKind::ptx)},
          {"cubin_counts", cubins},
          {"ptx_counts", ptx}};
}

Json wheel_json(const WheelReport& report) {
  return {{"file", report.file.string()},
          {"ok", report.summary.ok()},
          {"gpu_archs", report.summary.gpu_archs},
          {"ptx_archs", report.summary.ptx_archs},
          {"glibc", text_or_null(report.summary.glibc)},
          {"symbols_checked", report.symbols_checked},
          {"libraries", collect(report.libraries, library_json)},
          {"problems", collect(report.summary.problems, problem_json)}};
}

void print_libraries(std::vector<LibraryReport> libraries) {
  std::ranges::stable_partition(libraries,
                                [](const LibraryReport& library) { return !library.gpu_code.empty(); });
  Table table{{"LIBRARY", "CPU", "GLIBC", "GLIBCXX", "GPU CODE", "PTX"}};
  for (size_t index = 0; index < std::min(libraries.size(), kMostRows); ++index) {
    const LibraryReport& library = libraries[index];
    const auto archs = [&](GpuCodeKind kind) {
      return text_or_dash(join(archs_of(library.gpu_code, kind), " "));
    };
    table.push_back({printable(library.path), text_or_dash(library.machine), text_or_dash(library.glibc),
                     text_or_dash(library.glibcxx), archs(GpuCodeKind::cubin), archs(GpuCodeKind::ptx)});
  }
  print_table(table, "  ");
  if (libraries.size() > kMostRows) {
    print_result(fmt::format("  and {} more; --json lists them all", libraries.size() - kMostRows));
  }
}

void print_plain(const WheelReport& report) {
  const AuditSummary& summary = report.summary;
  print_result(fmt::format("{}: {}{}", printable(report.file.string()),
                           shown_verdict(summary.ok(), "ok", "FAILED"),
                           summary.glibc.empty() ? "" : fmt::format(" (needs glibc {})", summary.glibc)));
  if (!report.libraries.empty()) {
    print_libraries(with_loose_code_merged(report.libraries));
    print_result(
        report.symbols_checked
            ? "  Symbols were checked."
            : "  Symbols were not checked: that needs --against a Python that fits the wheel, or --libs.");
  }
  for (const Problem& problem : summary.problems) {
    print_result(
        fmt::format("  {}: {} [{}]", shown_severity(problem.severity), problem.message, problem.code));
  }
}

class Audit : public Command {
 public:
  void declare(Options& options) override {
    options.option("wheels", "WHEEL", wheels_, "The wheels to check");
    options.require("wheels");
    options.option("--gpu-archs", "LIST", gpu_archs_,
                   "What each library with kernels must cover, as \"8.0;9.0a\"");
    options.option("--exempt", "GLOB", exempt_, "A library that --gpu-archs does not apply to");
    options.option("--max-glibc", "X.Y", max_glibc_, "The newest glibc that a wheel may need");
    options.option("--against", "PYTHON", against_,
                   "Check symbols against this interpreter, its torch and its CUDA");
    options.option("--libs", "DIR", folders_, "Check symbols against the libraries in this folder");
    options.flag("--json", json_, "Print JSON");
    options.example("dist/*.whl", "Check that wheels are whole, and see their GPU code");
    options.example(R"(dist/*.whl --gpu-archs "8.0;9.0" --against .venv/bin/python)",
                    "Will they load with this torch, on A100 and H100?");
  }

  int run(const GlobalOptions& /*global*/) override {
    const AuditOptions options{.gpu_archs = check_option("--gpu-archs", gpu_archs_, parse_gpu_list),
                               .exempt_libraries = exempt_,
                               .max_glibc = check_option("--max-glibc", max_glibc_, values::glibc_version),
                               .against = against_,
                               .library_folders = {folders_.begin(), folders_.end()}};
    Json reports = Json::array();
    bool all_ok = true;
    for (const std::string& wheel : wheels_) {
      const WheelReport report = audit_wheel(wheel, options);
      all_ok = all_ok && report.summary.ok();
      if (json_) {
        reports.push_back(wheel_json(report));
      } else {
        print_plain(report);
      }
    }
    if (json_) {
      print_json(indented_json(reports));
    }
    return all_ok ? 0 : 1;
  }

 private:
  std::vector<std::string> wheels_;
  std::string gpu_archs_;
  std::vector<std::string> exempt_;
  std::string max_glibc_;
  std::string against_;
  std::vector<std::string> folders_;
  bool json_ = false;
};

const Registration<Audit> kAudit(60, "audit",
                                 "Check that wheels are whole and will load, without running them");

}  // namespace
}  // namespace wheelhouse

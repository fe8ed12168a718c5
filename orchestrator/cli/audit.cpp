#include "audit/audit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "audit/checks.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "config/values.hpp"
#include "host/interpreter.hpp"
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

Json explained_problem_json(const Problem& problem) {
  Json json = problem_json(problem);
  json["page"] = page_of_code(problem.code);
  return json;
}

Json wheel_json(const WheelReport& report) {
  Json json = {{"file", report.file.string()},
               {"ok", report.summary.ok()},
               {"gpu_archs", report.summary.gpu_archs},
               {"ptx_archs", report.summary.ptx_archs},
               {"glibc", text_or_null(report.summary.glibc)},
               {"symbols_checked", report.symbols_checked},
               {"libraries", collect(report.libraries, library_json)},
               {"problems", collect(report.summary.problems, explained_problem_json)}};
  add_host_needs(json, report.summary.host);
  return json;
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
    print_result("  and {} more; --json lists them all", libraries.size() - kMostRows);
  }
}

void print_plain(const WheelReport& report) {
  const AuditSummary& summary = report.summary;
  print_result("{}: {}{}", printable(report.file.string()), shown_verdict(summary.ok(), "ok", "FAILED"),
               summary.glibc.empty() ? "" : fmt::format(" (needs glibc {})", summary.glibc));
  if (!report.libraries.empty()) {
    print_libraries(with_loose_code_merged(report.libraries));
    if (const std::string needs = describe_host_needs(summary.host); !needs.empty()) {
      print_result("  The host must have {}.", printable(needs));
    }
    print_result(report.symbols_checked ? "  Symbols were checked."
                                        : "  Symbols were not checked, so it may still fail to load. Name "
                                          "its environment with --against.");
  }
  print_findings(summary.problems);
}

Action declare_audit(Options& options) {
  const auto& wheels = options.texts("wheels", "WHEEL", "The wheels to check");
  options.require("wheels");
  const auto& gpu_archs =
      options.text("--gpu-archs", "LIST", "What each library with kernels must cover, as \"8.0;9.0a\"");
  const auto& exempt = options.texts("--exempt", "GLOB", "A library that --gpu-archs does not apply to");
  const auto& max_glibc = options.text("--max-glibc", "X.Y", "The newest glibc that a wheel may need");
  const auto& against = options.text(
      "--against", "PYTHON", "Check symbols against this Python or environment, its torch and its CUDA");
  const auto& folders = options.texts("--libs", "DIR", "Check symbols against the libraries in this folder");
  const auto& as_json = options.flag("--json", "Print JSON");
  options.example("dist/*.whl", "Check that wheels are whole, and see their GPU code");
  options.example(R"(dist/*.whl --gpu-archs "8.0;9.0" --against .venv/bin/python)",
                  "Will they load with this torch, on A100 and H100?");

  return [&](const GlobalOptions& /*global*/) {
    const AuditOptions checks{.gpu_archs = check_option("--gpu-archs", gpu_archs, parse_gpu_list),
                              .exempt_libraries = exempt,
                              .max_glibc = check_option("--max-glibc", max_glibc, values::glibc_version),
                              .against = python_program(against),
                              .library_folders = {folders.begin(), folders.end()}};
    Json reports = Json::array();
    bool all_ok = true;
    for (const std::string& wheel : wheels) {
      if (wheel.ends_with(".so")) {
        warn("{} is a library, not a wheel; for an installed package, run `wheelhouse doctor NAME`", wheel);
      }
      const WheelReport report = audit_wheel(wheel, checks);
      all_ok = all_ok && report.summary.ok();
      if (as_json) {
        reports.push_back(wheel_json(report));
      } else {
        print_plain(report);
      }
    }
    if (as_json) {
      print_json(indented_json(reports));
    }
    return all_ok ? 0 : 1;
  };
}

const Registration kAudit(60, "audit", declare_audit,
                          "Check that wheels are whole and will load, without running them");

}  // namespace
}  // namespace wheelhouse

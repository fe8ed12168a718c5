#include "jobs/import_attempt.hpp"

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::chrono::minutes kImportTimeout(10);
constexpr size_t kQuotedLines = 15;

}  // namespace

ImportAttempt::ImportAttempt(Process python, std::string module, bool after_torch)
    : module_(std::move(module)) {
  // Extensions count on torch to have loaded its libraries. The last word exposes a module that exits early.
  python.arguments.push_back(
      fmt::format("{}import {}; print('\\nimported')", after_torch ? "import torch; " : "", module_));
  python.timeout = kImportTimeout;
  output_ = capture_output(python);
}

bool ImportAttempt::succeeded() const {
  return output_.exit.succeeded() && contains(output_.out, "\nimported\n");
}

bool ImportAttempt::found_plain_library() const {
  return contains(output_.err, fmt::format("module export function (PyInit_{})", module_));
}

bool ImportAttempt::needs_gpu() const {
  return exception_says_any(
      {"No CUDA GPUs", "NVIDIA driver", "CUDA driver", "active drivers", "CUDA-capable device"});
}

bool ImportAttempt::lacks_dependency() const {
  return exception_says_any({"No module named", "PackageNotFoundError", "cannot open shared object"});
}

bool ImportAttempt::exception_says_any(std::initializer_list<std::string_view> phrases) const {
  // Warnings come before it, and torch has some about the driver's stub. Its indented lines quote the source.
  const std::string& err = output_.err;
  std::vector<std::string> lines = split(err.substr(std::min(err.rfind("Traceback ("), err.size())), '\n');
  std::erase_if(lines, [](const std::string& line) { return line.starts_with(' '); });
  const std::string exception = join(lines, "\n");
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return contains(exception, phrase); });
}

std::string describe_failure(const CapturedOutput& output) {
  std::vector<std::string> lines = split_words(output.err, "\n");
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kQuotedLines)));
  if (output.exit.timed_out) {
    lines.push_back(fmt::format("it had not finished after {} minutes", kImportTimeout.count()));
  } else if (output.exit.status != 1 || lines.empty()) {
    lines.push_back(fmt::format("Python ended with status {}", output.exit.status));
  }
  return join(lines, "\n    ");
}

}  // namespace wheelhouse

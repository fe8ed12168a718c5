#pragma once

#include <algorithm>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace wheelhouse {

enum class Severity { warning, error };

inline const char* word_for(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

struct Problem {
  /// Stable, for programs: "name-mismatch".
  std::string code;
  Severity severity = Severity::error;
  std::string message;
  /// What would cure it, unless the message says so.
  std::string fix;
};

using ProblemList = std::vector<Problem>;

inline ptrdiff_t count_errors(const ProblemList& problems) {
  return std::ranges::count(problems, Severity::error, &Problem::severity);
}

nlohmann::ordered_json problem_json(const Problem& problem);

/// Where the manual explains a code of manual/codes.yaml.
std::string page_of_code(std::string_view code);
/// Its message, and that page on a line of its own.
std::string message_with_page(const Problem& problem);

/// The first glibc whose loader refuses a library that wants an executable stack.
constexpr const char* kGlibcWithoutExecutableStack = "2.41";

/// What a machine must supply besides glibc, and no installer brings or checks. An empty field asks nothing.
struct HostNeeds {
  /// Those that not every system has, sorted. The driver's are left out.
  std::vector<std::string> libraries;
  /// The same, of which only a plug-in has need.
  std::vector<std::string> optional_libraries;
  /// Versions of the system's libstdc++, as "3.4.26" and "1.3.9".
  std::string glibcxx;
  std::string cxxabi;
  /// What the driver must understand to compile its PTX, as "8.7".
  std::string ptx_version;
  /// 2 to 4, for x86-64-v2 to x86-64-v4.
  int x86_level = 0;
  /// In bytes, if it does not load with every size of page that its CPU has.
  uint64_t max_page_size = 0;
  bool executable_stack = false;

  bool operator==(const HostNeeds&) const = default;
};

/// For people: "libnuma.so.1, libstdc++ with GLIBCXX_3.4.26". Empty if it asks nothing.
std::string describe_host_needs(const HostNeeds& needs);

/// Gives the object the key "host", with the fields that ask something, unless none does.
void add_host_needs(nlohmann::ordered_json& object, const HostNeeds& needs);
/// Reads that key. A value of the wrong type is an Error.
HostNeeds host_needs_in(const nlohmann::ordered_json& object);

/// What an audit found in a whole wheel. A record keeps it.
struct AuditSummary {
  /// Dotted, as "9.0a", over all libraries.
  std::vector<std::string> gpu_archs;
  std::vector<std::string> ptx_archs;
  /// The oldest glibc that it runs on. Empty if it needs none.
  std::string glibc;
  ProblemList problems;
  HostNeeds host;

  bool ok() const { return count_errors(problems) == 0; }
};

}  // namespace wheelhouse

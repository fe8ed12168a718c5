#include "launcher/step_call.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Arguments = std::vector<std::string>;

std::string gap(size_t number) { return fmt::format("\x01{}\x02", number); }

bool may_name_a_file(const std::string& word) {
  std::error_code ignored;
  return contains(word, "/") || word.starts_with('@') ||
         fs::is_regular_file(word.substr(word.rfind('=') + 1), ignored);
}

/// The arguments, sorted into the input, the options that name files, and all others.
struct SortedArguments {
  fs::path input;
  std::map<std::string, std::string> files;
  Arguments others;
};

std::optional<SortedArguments> sort_arguments(const Arguments& arguments) {
  SortedArguments sorted;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (i + 1 < arguments.size() &&
        is_one_of(word, {"-o", "--orig_src_file_name", "--orig_src_path_name", "--include_file_name",
                         "--module_id_file_name", "--gen_c_file_name", "--stub_file_name",
                         "--gen_device_file_name", "-nvvmir-library"})) {
      sorted.files[word] = arguments[++i];
    } else if (sorted.input.empty() && (word.ends_with(".cpp1.ii") || word.ends_with(".ptx"))) {
      sorted.input = word;
    } else if (may_name_a_file(word)) {
      return std::nullopt;
    } else {
      sorted.others.push_back(word);
    }
  }
  return sorted.input.empty() || !sorted.files.contains("-o") ? std::nullopt : std::optional(sorted);
}

std::string target_of(const Arguments& options) {
  for (const std::string& word : options) {
    if (const std::string name = word.substr(word.rfind('=') + 1);
        name.starts_with("sm_") || name.starts_with("compute_")) {
      return name;
    }
  }
  return "unknown";
}

/// Thrust and CUB, which torch's headers include, name a namespace after the whole GPU list, as in
/// CUB_300001_SM_800_900. Any other use of the list leaves a difference in the input, and so gives a miss.
std::set<std::string> namespaces_named_after(std::string_view arch_list, std::string_view code) {
  constexpr std::string_view kOpening = "inline namespace ";
  const std::string mark = mark_of_list(arch_list);
  std::set<std::string> names;
  for (size_t at = code.find(kOpening); at != std::string_view::npos; at = code.find(kOpening, at + 1)) {
    const std::string_view rest = code.substr(at + kOpening.size());
    const std::string_view name = rest.substr(0, rest.find_first_of(" \t\n{"));
    if (name.ends_with(mark) || name.ends_with(mark + "_NS")) {
      names.emplace(name);
    }
  }
  return names;
}

/// Returns what counts of the input.
std::string read_front_end(SortedArguments& sorted, std::string_view arch_list, StepCall& call) {
  call.outputs.emplace_back(sorted.files["--stub_file_name"]);
  // It comes from the source's absolute path, and is part of mangled names. Those begin with their length.
  const std::string module_id = read_file(sorted.files["--module_id_file_name"]);
  std::string counted = fmt::format("{}\n{}\n", sorted.files["--orig_src_file_name"], module_id.size());
  call.names.add(sorted.files["--stub_file_name"]);
  call.names.add(sorted.files["--include_file_name"]);
  call.names.add(module_id);
  call.symbols = fmt::format("{} {}", module_id, arch_list);

  const std::string code = read_file(sorted.input);
  VaryingNames namespaces;
  for (const std::string& name : namespaces_named_after(arch_list, code)) {
    call.names.add(std::to_string(name.size()) + name);
    call.names.add(name);
    namespaces.add(name);
    counted += replace_all(name, mark_of_list(arch_list), "_SM") + "\n";
  }
  return counted + namespaces.taken_out(code);
}

}  // namespace

std::string mark_of_list(std::string_view arch_list) { return "_SM_" + replace_all(arch_list, ",", "_"); }

std::string VaryingNames::taken_out(std::string text) const {
  for (size_t i = 0; i < names_.size(); ++i) {
    text = replace_all(text, names_[i], gap(i));
  }
  return text;
}

std::string VaryingNames::put_in(std::string text) const {
  for (size_t i = 0; i < names_.size(); ++i) {
    text = replace_all(text, gap(i), names_[i]);
  }
  return text;
}

bool VaryingNames::are_data_in(std::string_view ptx) const {
  return std::ranges::any_of(names_, [&](const std::string& name) {
    const Arguments bytes = collect(name, [](char c) { return std::to_string(c); });
    return contains(ptx, join(bytes, ", "));
  });
}

std::optional<StepCall> StepCall::parse(const Arguments& arguments, std::string_view arch_list) {
  std::optional<SortedArguments> sorted = sort_arguments(arguments);
  const bool is_front_end = arguments.at(0) == "cicc";
  const auto has = [&](const char* option) { return sorted->files.contains(option); };
  if (!sorted || (is_front_end &&
                  !(has("--stub_file_name") && has("--include_file_name") && has("--module_id_file_name")))) {
    return std::nullopt;
  }
  StepCall call{
      .target = target_of(sorted->others), .input = sorted->input, .outputs = {sorted->files["-o"]}};
  Sha256 digest;
  digest.update(join(sorted->others, "\n") + '\0');
  digest.update(is_front_end ? read_front_end(*sorted, arch_list, call) : read_file(call.input));
  call.digest = digest.hex();
  return call;
}

}  // namespace wheelhouse

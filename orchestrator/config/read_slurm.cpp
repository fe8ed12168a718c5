#include "config/readers.hpp"

#include "config/values.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string sbatch_option(const std::string& text) {
  const std::string name(split_once(values::line(text), "=").first);
  if (!name.starts_with("--") || name.size() < 3 || !is_letter(name[2]) ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz-") != std::string::npos) {
    throw Error("write one long option of sbatch, as --name or --name=value");
  }
  if (is_one_of(name, {"--array", "--chdir", "--clusters", "--dependency", "--error", "--export",
                       "--export-file", "--job-name", "--kill-on-invalid-dep", "--output", "--parsable",
                       "--quiet", "--test-only", "--wait", "--wrap"})) {
    throw Error("wheelhouse could not follow its jobs with {}; remove it", name);
  }
  return text;
}

}  // namespace

SlurmSettings read_slurm_settings(const Fields& top) {
  SlurmSettings settings;
  const YamlNode* node = top.find("slurm");
  if (node == nullptr) {
    return settings;
  }
  const Fields slurm(*node, slurm_keys(), "slurm", top.problems());
  slurm.read("account", settings.account, values::line);
  slurm.read_list("options", settings.options, sbatch_option);
  const YamlNode* partition = slurm.find("partition");
  if (partition != nullptr && partition->kind == YamlNode::Kind::map) {
    for (const YamlNode& each : partition->children) {
      slurm.with_text(&each, [&](const std::string& text) {
        settings.partition_by_arch[values::arch(each.key)] = values::line(text);
      });
    }
  } else {
    slurm.read("partition", settings.partition, values::line);
  }
  return settings;
}

}  // namespace wheelhouse

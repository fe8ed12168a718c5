#include "compat/outputs.hpp"

#include <nlohmann/json.hpp>

#include "matrix/python_json.hpp"

namespace wheelhouse {
namespace {

using OrderedJson = nlohmann::ordered_json;

const char* word_for(bool value) { return value ? "true" : "false"; }

OrderedJson row_json(const Row& row) {
  const Settings& settings = row.settings;
  return {
      {"component", row.component.name},
      {"path", settings.path},
      {"ref", row.component.ref},
      {"release_tag", row.release_tag},
      {"builder", settings.builder},
      {"arch", row.target.arch.text()},
      {"runs_on", python_json(settings.runs_on_is_list ? OrderedJson(settings.runs_on)
                                                       : OrderedJson(settings.runs_on.at(0)))},
      {"cuda", row.target.cuda},
      {"python", row.target.python.text()},
      {"torch", row.target.torch},
      {"torch_vision", row.target.torch_vision},
      {"torch_audio", row.target.torch_audio},
      {"cxx11_abi", row.target.cxx11_abi_text()},
      {"torch_cuda_arch_list", settings.torch_cuda_arch_list},
      {"verify_wheel_archs", word_for(settings.verify_wheel_archs)},
      {"requires_cudnn", word_for(settings.requires_cudnn)},
      {"max_jobs", settings.max_jobs_text()},
      {"build_timeout", settings.build_timeout_text},
      {"job_timeout_minutes", settings.job_timeout_minutes},
      {"extra_env", extra_env_json(settings)},
  };
}

}  // namespace

std::string github_matrix(const std::vector<Row>& rows) {
  OrderedJson matrix = OrderedJson::array();
  for (const Row& row : rows) {
    matrix.push_back(row_json(row));
  }
  return python_json(matrix);
}

}  // namespace wheelhouse

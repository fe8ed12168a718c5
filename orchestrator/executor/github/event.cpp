#include "executor/github/event.hpp"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "os/environment.hpp"
#include "os/files.hpp"

namespace wheelhouse {

using Json = nlohmann::json;

Event Event::read() try {
  Event event{.is_push = job_variable("GITHUB_EVENT_NAME") == "push", .ref = job_variable("GITHUB_REF")};
  const Json payload = Json::parse(read_file(job_variable("GITHUB_EVENT_PATH")));
  const Json inputs = payload.value("inputs", Json());
  for (const auto& [name, value] : inputs.items()) {
    event.inputs[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  if (const Json::json_pointer head("/pull_request/head/repo/full_name");
      payload.contains(head) && payload.at(head) == job_variable("GITHUB_REPOSITORY")) {
    event.own_pull_request = payload.at("pull_request").at("number").dump();
  }
  return event;
} catch (const Json::exception& error) {
  throw Error("$GITHUB_EVENT_PATH does not hold an event of GitHub Actions: {}", error.what());
}

std::string job_variable(const std::string& name) {
  const auto value = environment_variable(name);
  if (!value) {
    throw Error("there is no ${}, which GitHub Actions sets; this command is a step of a generated workflow",
                name);
  }
  return *value;
}

void set_step_output(std::string_view name, std::string_view value) {
  if (const auto file = environment_variable("GITHUB_OUTPUT")) {
    Descriptor::open(*file, O_WRONLY | O_CREAT | O_APPEND).write(fmt::format("{}={}\n", name, value));
  }
}

}  // namespace wheelhouse

#include "launcher/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace wheelhouse {

void become_process(Process process) {
  clearenv();
  for (const auto& [name, value] : process.environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> words(process.arguments.size() + 1);
  std::ranges::transform(process.arguments, words.begin(), [](std::string& word) { return word.data(); });
  execvp(words.front(), words.data());
  throw_errno("run", process.arguments.front());
}

}  // namespace wheelhouse

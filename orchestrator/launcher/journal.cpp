#include "launcher/journal.hpp"

#include <fcntl.h>

#include <array>

#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

void Journal::add(Topic topic, std::string_view line) const {
  Descriptor::open(file(topic), O_WRONLY | O_APPEND | O_CREAT).write(fmt::format("{}\n", trim(line)));
}

std::vector<std::string> Journal::lines(Topic topic) const {
  return split_words(read_file_if_present(file(topic)).value_or(""), "\n");
}

fs::path Journal::file(Topic topic) const {
  constexpr std::array kNames = {"divisible",      "stood-in", "compiled",   "failed",       "retried",
                                 "killed",         "memory",   "no-cache",   "cuda-lookups", "host-lookups",
                                 "dropped",        "added",    "shared-ptx", "left-alone",   "device-steps",
                                 "unlisted-steps", "compared", "native-cpu"};
  return folder_ / fmt::format("{}.log", kNames.at(static_cast<size_t>(topic)));
}

}  // namespace wheelhouse

#include "jobs/failures.hpp"

#include "jobs/unfinished.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {

bool Failures::attempt(const Row& row, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::runtime_error& error) {
    // One unreachable remote fails all of a component's rows in the same words.
    if (messages_.insert(row.component.name + error.what()).second) {
      report_error(fmt::format("{}: {}", row.label(), error.what()));
    }
    if (failed_.insert(row.label()).second) {
      rows_.push_back(row.label());
    }
    only_unfinished_ = only_unfinished_ && dynamic_cast<const Unfinished*>(&error) != nullptr;
    return false;
  }
}

void Failures::throw_if_any() const {
  if (!rows_.empty() && only_unfinished_) {
    throw Unfinished("{} ran out of time:\n  {}", count_of(rows_.size(), "row"), join(rows_, "\n  "));
  }
  if (!rows_.empty()) {
    throw Error("{} failed:\n  {}", count_of(rows_.size(), "row"), join(rows_, "\n  "));
  }
}

}  // namespace wheelhouse

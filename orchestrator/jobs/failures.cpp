#include "jobs/failures.hpp"

#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {

void Failures::attempt(const Row& row, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::runtime_error& error) {
    add(row, error);
  }
}

void Failures::add(const Row& row, const std::runtime_error& error) {
  // One unreachable remote fails all of a component's rows in the same words.
  if (messages_.insert(row.component.name + error.what()).second) {
    report_error(fmt::format("{}: {}", row.label(), error.what()));
  }
  if (failed_.insert(row.label()).second) {
    rows_.push_back(row.label());
  }
  only_unfinished_ = only_unfinished_ && dynamic_cast<const Unfinished*>(&error) != nullptr;
}

bool Failures::block_if_failed(const Row& row, const Row& required) {
  if (has(required) && failed_.insert(row.label()).second) {
    rows_.push_back(fmt::format("{}, as it requires {}", row.label(), required.component.name));
  }
  return has(required);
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

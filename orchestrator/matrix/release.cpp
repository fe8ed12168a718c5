#include "matrix/release.hpp"

#include "os/text.hpp"

namespace wheelhouse {

std::string Release::title() const {
  const std::vector<std::string> segments = collect(rows, [](const Row& row) {
    const Target& target = row.target;
    return fmt::format("{}cu{} py{} torch{}",
                       target.arch == CpuArch::x86_64() ? "" : target.arch.text() + " ", target.cuda,
                       target.python, target.torch);
  });
  const Component& component = rows.front().component;
  return fmt::format("{} {} - {}", component.name, component.ref, join(segments, "; "));
}

Release release_of(const Config& config, const Row& row) {
  Release release{select_rows(config, {.component = row.component.name})};
  std::erase_if(release.rows, [&](const Row& other) { return other.release_tag != row.release_tag; });
  if (release.rows.empty()) {
    release.rows.push_back(row);
  }
  return release;
}

}  // namespace wheelhouse

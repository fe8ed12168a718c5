#include "config/find_builder.hpp"

#include "config/dialect.hpp"

namespace wheelhouse {

std::optional<fs::path> find_builder(const fs::path& root, const std::string& builder) {
  for (const fs::path& folder : {fs::path(kBuilderFolder), dialect().builder_folder}) {
    const fs::path script = folder / (builder + ".sh");
    if (std::error_code unreadable; fs::is_regular_file(root / script, unreadable)) {
      return script.lexically_normal();
    }
  }
  return std::nullopt;
}

}  // namespace wheelhouse

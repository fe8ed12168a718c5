#include "compat/importer.hpp"

#include "config/dialect.hpp"

namespace wheelhouse {

void accept_other_repositories() {
  dialect() = {
      .builder_folder = "ci/build_scripts",
      .unread_keys = {{"verl_reference_versions", Shape::anything, "a note for people, which is not read"}},
      .proxy_secret = "BYTED_PROXY",
      .build_settings = "NVTE_* FLASH_ATT*",
      .path_variables = {{"transformer_engine", {{"NVTE_CMAKE_BUILD_DIR", "build/cmake"}}}},
  };
}

}  // namespace wheelhouse

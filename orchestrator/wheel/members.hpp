#pragma once

#include <string>
#include <string_view>

namespace wheelhouse {

/// Where a member lands, relative to site-packages, which the two library schemes of .data share with the
/// root. Members of the other schemes keep their names.
std::string installed_path(std::string_view member);

/// Whether it is a top-level name that many projects ship by mistake, such as "tests".
bool is_stray_name(std::string_view name);

/// Whether it ends as the file of an extension module does. A plain .so may as well be another library.
bool has_extension_suffix(std::string_view member);

}  // namespace wheelhouse

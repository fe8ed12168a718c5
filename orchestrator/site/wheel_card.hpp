#pragma once

#include <string>
#include <string_view>

#include "site/site_contents.hpp"

namespace wheelhouse {

/// HTML for a wheel's name, as a link to it, and all that is known of it. `to_site` is as for `url_of`.
std::string render_wheel_card(const ShownWheel& wheel, std::string_view to_site);

/// HTML for each of the package's wheels once, with the trees that list it and why any of them yanks it.
std::string render_wheel_list(const ShownPackage& package, std::string_view to_site);

/// The id of a wheel in that list.
std::string wheel_anchor(std::string_view sha256);

}  // namespace wheelhouse

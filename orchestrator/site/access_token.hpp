#pragma once

#include "site/server.hpp"

namespace wheelhouse {

/// Passes on only requests that have the token of that file: as a bearer token, as the password of any user,
/// or as a user name alone. pip, uv and .netrc send it in one of those ways.
SiteServer::Responder asking_for_token(const fs::path& file, SiteServer::Responder respond);

}  // namespace wheelhouse

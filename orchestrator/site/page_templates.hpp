#pragma once

#include <kainjow/mustache.hpp>

#include "os/embedded_files.hpp"

namespace wheelhouse {

/// What a template shows, by name.
using View = kainjow::mustache::object;
using ViewList = kainjow::mustache::list;

/// For a value that also decides whether its section is shown.
kainjow::mustache::data if_any(const std::string& text);

/// Fills in a Mustache template of pages/. Any thread may call it.
std::string render_html(std::string_view file_name, const View& view);

const EmbeddedFiles& page_files();

}  // namespace wheelhouse

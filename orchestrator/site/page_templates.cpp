#include "site/page_templates.hpp"

#include "index/markup.hpp"
#include "os/text.hpp"

namespace wheelhouse {

namespace mustache = kainjow::mustache;

mustache::data if_any(const std::string& text) { return text.empty() ? mustache::data(false) : text; }

std::string render_html(std::string_view file_name, const View& view) {
  thread_local std::map<std::string_view, mustache::mustache> parsed;
  auto found = parsed.find(file_name);
  if (found == parsed.end()) {
    const auto& [name, text] = *page_files().find(file_name);
    found = parsed.emplace(name, std::string(trim(text))).first;
    found->second.set_custom_escape(escape_html);
  }
  std::string html;
  found->second.render(view, [&](const std::string& piece) { html += piece; });
  return html;
}

}  // namespace wheelhouse

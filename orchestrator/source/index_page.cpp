#include "source/project_page.hpp"

#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace wheelhouse {

HttpRequest index_request(const std::string& url) {
  return {.url = url, .ca_file = environment_variable("PIP_CERT").value_or("")};
}

HttpResponse read_index_page(const std::string& url, const std::string& accepted_types) {
  if (const auto path = local_path(url)) {
    const auto page = read_file_if_present(url.ends_with('/') ? *path / "index.html" : *path);
    return {.status = page ? 200 : 404, .url = url, .body = page.value_or("")};
  }
  HttpRequest request = index_request(url);
  request.headers["Accept"] = accepted_types;
  return with_retries([&] {
    HttpResponse response = HttpClient().send(request);
    if (response.status != 404) {
      response.require_success();
    }
    return response;
  });
}

std::vector<ProjectFile> links_on(const std::string& url, std::string_view page) {
  try {
    return parse_project_page(page);
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", without_credentials(url), error.what());
  }
}

}  // namespace wheelhouse

#include "wheel/metadata.hpp"

#include <set>

#include "os/text.hpp"
#include "wheel/name.hpp"
#include "wheel/zip_reader.hpp"

namespace wheelhouse {

MetadataFields::MetadataFields(std::string_view text) {
  while (!text.empty()) {
    const auto [line, rest] = split_once(text, "\n");
    text = rest;
    if (line.empty() || line == "\r") {
      break;
    }
    if (line.front() != ' ' && line.front() != '\t') {
      const auto [name, value] = split_once(line, ":");
      fields_.emplace_back(to_lower(name), trim(value));
    } else if (!fields_.empty()) {
      fields_.back().second.append(" ").append(trim(line));
    }
  }
}

std::optional<std::string> MetadataFields::first(std::string_view name) const {
  const std::vector<std::string> values = all(name);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<std::string> MetadataFields::all(std::string_view name) const {
  const std::string wanted = to_lower(name);
  std::vector<std::string> values;
  for (const auto& [field, value] : fields_) {
    if (field == wanted) {
      values.push_back(value);
    }
  }
  return values;
}

std::string dist_info_folder(const ZipReader& wheel) {
  std::set<std::string> folders;
  for (const ZipMember& member : wheel.members()) {
    const std::string_view top = split_once(member.name, "/").first;
    if (top.ends_with(".dist-info") && top != member.name) {
      folders.emplace(top);
    }
  }
  if (folders.size() != 1) {
    throw Error("{}: a wheel has one .dist-info folder, and this has {}", wheel.path().string(),
                folders.size());
  }
  return *folders.begin();
}

std::string read_wheel_metadata(const fs::path& wheel) {
  const ZipReader zip(wheel);
  return zip.read(dist_info_folder(zip) + "/METADATA");
}

std::vector<std::string> required_packages(const fs::path& wheel) {
  return collect(MetadataFields(read_wheel_metadata(wheel)).all("Requires-Dist"), requirement_name);
}

}  // namespace wheelhouse

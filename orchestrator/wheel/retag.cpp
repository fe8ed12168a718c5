#include "wheel/retag.hpp"

#include <zip.h>

#include <memory>
#include <tuple>

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/zip_reader.hpp"

namespace wheelhouse {
namespace {

std::string with_tags(std::string_view wheel_file, const WheelName& name, bool changes_platform) {
  std::string text;
  // Blank lines go too: a field after one would be part of the body, where no installer looks.
  for (const std::string& line : split_words(wheel_file, "\r\n")) {
    const std::string field = to_lower(split_once(line, ":").first);
    if (field != "build" && (field != "tag" || !changes_platform)) {
      text += line + "\n";
    }
  }
  if (changes_platform) {
    text += fmt::format("Tag: {}\n", join(name.tags(), "\nTag: "));
  }
  return name.build.empty() ? text : fmt::format("{}Build: {}\n", text, name.build);
}

std::string with_new_row(std::string_view record, const std::string& member, const std::string& content) {
  Sha256 digest;
  digest.update(content);
  std::string text;
  for (const std::string& line : split_words(record, "\r\n")) {
    const bool replaced = line.starts_with(member + ",") || line.starts_with('"' + member + "\",");
    text +=
        replaced ? fmt::format("{},sha256={},{}\n", member, digest.base64(), content.size()) : line + "\n";
  }
  return text;
}

bool replace_member(zip_t* archive, const std::string& name, const std::string& content) {
  zip_stat_t status;
  zip_uint8_t system = 0;
  zip_uint32_t attributes = 0;
  if (zip_stat(archive, name.c_str(), 0, &status) != 0 ||
      zip_file_get_external_attributes(archive, status.index, 0, &system, &attributes) != 0) {
    return false;
  }
  zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
  if (source == nullptr || zip_file_replace(archive, status.index, source, 0) != 0) {
    zip_source_free(source);
    return false;
  }
  // Stored, so that the bytes do not depend on this machine's zlib.
  return zip_set_file_compression(archive, status.index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_mtime(archive, status.index, status.mtime, 0) == 0 &&
         zip_file_set_external_attributes(archive, status.index, 0, system, attributes) == 0;
}

}  // namespace

fs::path retag_wheel(const fs::path& wheel, const WheelName& name, const fs::path& folder) {
  const ZipReader original(wheel);
  const std::string info = dist_info_folder(original);
  const bool changes_platform = WheelName::parse(wheel.filename().native()).platform != name.platform;
  const std::string wheel_file = with_tags(original.read(info + "/WHEEL"), name, changes_platform);
  const std::string record = with_new_row(original.read(info + "/RECORD"), info + "/WHEEL", wheel_file);

  fs::path copy = folder / name.text();
  make_folders(folder);
  remove_tree(copy);
  // libzip writes a new file and renames it over this one, so a link leaves the original as it is.
  std::error_code across_file_systems;
  fs::create_hard_link(fs::canonical(wheel), copy, across_file_systems);
  if (across_file_systems) {
    fs::copy_file(wheel, copy);
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(zip_open(copy.c_str(), 0, nullptr), zip_discard);
  if (!archive) {
    throw_errno("open", copy);
  }
  for (const char* signature : {"/RECORD.jws", "/RECORD.p7s"}) {
    if (const ZipMember* outdated = original.find(info + signature)) {
      zip_delete(archive.get(), outdated->index);
    }
  }
  if (!replace_member(archive.get(), info + "/WHEEL", wheel_file) ||
      !replace_member(archive.get(), info + "/RECORD", record) || zip_close(archive.get()) != 0) {
    throw Error("cannot write {}: {}", copy.string(), zip_strerror(archive.get()));
  }
  std::ignore = archive.release();  // zip_close has freed it.
  return copy;
}

}  // namespace wheelhouse

#include "source/sdist.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <clocale>
#include <memory>

#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "source/paths.hpp"

namespace wheelhouse {
namespace {

using Archive = std::unique_ptr<archive, decltype(&archive_free)>;

constexpr uint64_t kLargestContent = uint64_t{16} << 30;
constexpr uint64_t kMostEntries = 1'000'000;

/// libarchive converts names to the thread's locale, and loses those that "C" cannot spell.
class Utf8Names {
 public:
  Utf8Names() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(uselocale(utf8_)) {}
  Utf8Names(const Utf8Names&) = delete;
  Utf8Names& operator=(const Utf8Names&) = delete;
  ~Utf8Names() {
    uselocale(previous_);
    if (utf8_ != nullptr) {
      freelocale(utf8_);
    }
  }

 private:
  locale_t utf8_;
  locale_t previous_;
};

std::string reason(const Archive& source) {
  const char* text = archive_error_string(source.get());
  return text == nullptr ? "it is damaged" : text;
}

fs::path place_in(const fs::path& folder, const char* name) {
  if (name == nullptr) {
    throw Error("it holds a file with an unreadable name");
  }
  const fs::path path = name;
  if (path.is_absolute() || std::ranges::find(path, fs::path("..")) != path.end()) {
    throw Error("its file '{}' lies outside its folder", name);
  }
  return tidy_path(folder / path);
}

void extract_entry(const Archive& reader, const Archive& writer, archive_entry* entry,
                   const fs::path& folder) {
  const fs::path path = place_in(folder, archive_entry_pathname(entry));
  const auto type = archive_entry_filetype(entry);
  if (const char* original = archive_entry_hardlink(entry)) {
    archive_entry_copy_hardlink(entry, place_in(folder, original).c_str());
  } else if (type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK) {
    throw Error("'{}' is a device or a pipe", archive_entry_pathname(entry));
  }
  if (path == folder) {
    return;
  }
  archive_entry_copy_pathname(entry, path.c_str());
  archive_entry_set_perm(entry, type == AE_IFDIR || (archive_entry_perm(entry) & 0100) != 0 ? 0755 : 0644);
  if (archive_read_extract2(reader.get(), entry, writer.get()) != ARCHIVE_OK) {
    throw Error("{}: {}", path.lexically_relative(folder).string(), reason(reader));
  }
}

int64_t extract(const fs::path& archive_file, const fs::path& folder) {
  const Utf8Names names;
  const Archive reader(archive_read_new(), archive_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_bzip2(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  const Archive writer(archive_write_disk_new(), archive_free);
  archive_write_disk_set_options(writer.get(), ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_PERM);
  if (archive_read_open_filename(reader.get(), archive_file.c_str(), size_t{128} * 1024) != ARCHIVE_OK) {
    throw Error("{}", reason(reader));
  }
  int64_t newest = 0;
  uint64_t entries = 0;
  uint64_t room = kLargestContent;
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      throw Error("{}", reason(reader));
    }
    throw_if_interrupted();
    // libarchive writes no more of a file than this.
    const auto size = static_cast<uint64_t>(archive_entry_size(entry));
    if (size > room || ++entries > kMostEntries) {
      throw Error("it holds more than {} GiB or {} files", kLargestContent >> 30, kMostEntries);
    }
    room -= size;
    if ((archive_format(reader.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR) {
      newest = std::max<int64_t>(newest, archive_entry_mtime(entry));
    }
    extract_entry(reader, writer, entry, folder);
  }
  return newest;
}

void refuse_links_that_lead_out(const fs::path& folder) {
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink()) {
      continue;
    }
    std::error_code loop;
    const fs::path target = fs::weakly_canonical(entry.path().parent_path() / fs::read_symlink(entry), loop);
    if (!loop && !is_within(target, folder)) {
      throw Error("its link '{}' leads outside its folder", entry.path().lexically_relative(folder).string());
    }
  }
}

}  // namespace

int64_t unpack_archive(const fs::path& archive_file, const fs::path& folder) {
  // Canonical, because libarchive refuses a link anywhere in a path.
  const fs::path top = fs::canonical(folder);
  const fs::path staging = top / ".wheelhouse-unpacking";
  make_folders(staging);
  const int64_t newest = extract(archive_file, staging);

  std::vector<fs::path> content = list_folder(staging);
  // macOS's tar puts "._name" beside each name.
  std::erase_if(content, [](const fs::path& path) { return path.filename().native().starts_with("._"); });
  if (content.size() == 1 && fs::is_directory(fs::symlink_status(content[0]))) {
    content = list_folder(content[0]);
  }
  if (content.empty()) {
    throw Error("it is empty");
  }
  for (const fs::path& path : content) {
    fs::rename(path, top / path.filename());
  }
  remove_tree(staging);
  refuse_links_that_lead_out(top);
  return newest;
}

}  // namespace wheelhouse

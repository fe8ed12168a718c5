#include "launcher/step_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <algorithm>
#include <tuple>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

// An entry's file is the sha256 of the rest, and then a zstd frame for each of its parts.

namespace wheelhouse {
namespace {

constexpr size_t kDigestSize = 64;

void renew(const fs::path& file) { utimensat(AT_FDCWD, file.c_str(), nullptr, 0); }

std::string compressed(std::string_view bytes) {
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress(frame.data(), frame.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) {
    throw Error("cannot compress for the compiler cache: {}", ZSTD_getErrorName(size));
  }
  frame.resize(size);
  return frame;
}

}  // namespace

std::optional<StepCache::Entry> StepCache::find(const std::string& key) const {
  const std::string file = read_file_if_present(folder_ / key).value_or("");
  std::string_view frames = std::string_view(file).substr(std::min(kDigestSize, file.size()));
  if (!file.starts_with(sha256_of(frames))) {
    return std::nullopt;
  }
  Entry entry;
  while (!frames.empty()) {
    const size_t size = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
    if (ZSTD_isError(size) != 0) {
      return std::nullopt;
    }
    std::string& part = entry.emplace_back(ZSTD_getFrameContentSize(frames.data(), size), '\0');
    if (ZSTD_decompress(part.data(), part.size(), frames.data(), size) != part.size()) {
      return std::nullopt;
    }
    frames.remove_prefix(size);
  }
  renew(folder_ / key);
  return entry;
}

void StepCache::add(const std::string& key, const Entry& entry) const {
  std::string frames;
  for (const std::string& part : entry) {
    frames += compressed(part);
  }
  write_file_atomically(folder_ / key, sha256_of(frames) + frames);
}

fs::path StepCache::list_of(const std::string& source) const {
  return folder_ / (sha256_of(source) + ".list");
}

void StepCache::record_steps_of(const std::string& source, const std::vector<std::string>& keys) const {
  write_file_atomically(list_of(source), join(keys, "\n"));
}

void StepCache::renew_steps_of(const std::string& source) const {
  renew(list_of(source));
  for (const std::string& key : split_words(read_file_if_present(list_of(source)).value_or(""))) {
    renew(folder_ / fs::path(key).filename());
  }
}

void StepCache::trim(uint64_t most_bytes) const {
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> files;
  std::error_code gone;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, gone)) {
    if (const uint64_t size = file.file_size(gone); !gone) {
      files.emplace_back(file.last_write_time(gone), size, file.path());
    }
  }
  std::ranges::sort(files, std::greater());
  uint64_t total = 0;
  for (const auto& [time, size, path] : files) {
    total += size;
    if (total > most_bytes) {
      fs::remove(path, gone);
    }
  }
}

}  // namespace wheelhouse

#include "wheel/zip_reader.hpp"

#include <isa-l/igzip_lib.h>
#include <zip.h>

#include <algorithm>

namespace wheelhouse {
namespace {

constexpr uint64_t kMostMembers = 200'000;
constexpr uint64_t kLargestExpandedSize = uint64_t{64} << 30;
/// Real wheels expand less than tenfold. Up to the first GiB, any ratio is quick enough to allow.
constexpr uint64_t kLargestExpansion = 100;
constexpr uint64_t kAlwaysAllowedSize = uint64_t{1} << 30;
constexpr uint64_t kLargestTextMember = uint64_t{32} << 20;
constexpr uint64_t kPieceSize = uint64_t{256} << 10;

std::string buffer_for(uint64_t size) {
  std::string buffer(std::min(size, kPieceSize - 1) + 1, '\0');
  return buffer;
}

/// A member as libzip reads it, except that deflated bytes are left for ISA-L, which is three times as fast.
class MemberInput {
 public:
  MemberInput(zip_t* archive, std::mutex& mutex, const ZipMember& member)
      : mutex_(mutex), buffer_(buffer_for(member.compressed_size)) {
    const std::scoped_lock lock(mutex_);
    file_ = zip_fopen_index(archive, member.index, member.is_deflated ? ZIP_FL_COMPRESSED : 0);
    if (file_ == nullptr) {
      throw Error("{}", zip_strerror(archive));
    }
  }
  MemberInput(const MemberInput&) = delete;
  MemberInput& operator=(const MemberInput&) = delete;
  ~MemberInput() {
    const std::scoped_lock lock(mutex_);
    zip_fclose(file_);
  }

  /// Empty at the end.
  std::string_view next() {
    const std::scoped_lock lock(mutex_);
    const zip_int64_t size = zip_fread(file_, buffer_.data(), buffer_.size());
    if (size < 0) {
      throw Error("{}", zip_file_strerror(file_));
    }
    return {buffer_.data(), static_cast<size_t>(size)};
  }

 private:
  std::mutex& mutex_;
  std::string buffer_;
  zip_file_t* file_ = nullptr;
};

void inflate(MemberInput& input, const ZipMember& member, const ByteSink& sink) {
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_GZIP_NO_HDR;
  std::string output = buffer_for(member.size);
  while (state->block_state != ISAL_BLOCK_FINISH) {
    bool is_starved = false;
    if (state->avail_in == 0) {
      const std::string_view piece = input.next();
      state->next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(piece.data()));
      state->avail_in = static_cast<uint32_t>(piece.size());
      is_starved = piece.empty();
    }
    state->next_out = reinterpret_cast<uint8_t*>(output.data());
    state->avail_out = static_cast<uint32_t>(output.size());
    const uint32_t offered = state->avail_in;
    const int status = isal_inflate(state.get());
    const size_t size = output.size() - state->avail_out;
    const bool is_stuck = size == 0 && (is_starved || state->avail_in == offered);
    if (status < 0 || (is_stuck && state->block_state != ISAL_BLOCK_FINISH)) {
      throw Error("its compressed data is damaged");
    }
    sink({output.data(), size});
  }
  if (state->crc != member.crc) {
    throw Error("its data is damaged (CRC error)");
  }
}

}  // namespace

ZipReader::ZipReader(fs::path path) : path_(std::move(path)), archive_(open_zip_archive(path_)) {
  const auto count = static_cast<uint64_t>(zip_get_num_entries(archive_.get(), 0));
  if (count > kMostMembers) {
    throw Error("{}: it has {} members; the limit is {}", path_.string(), count, kMostMembers);
  }
  members_.reserve(count);
  for (uint64_t index = 0; index < count; ++index) {
    zip_stat_t status;
    if (zip_stat_index(archive_.get(), index, ZIP_FL_ENC_RAW, &status) != 0) {
      throw Error("{}: member {}: {}", path_.string(), index, zip_strerror(archive_.get()));
    }
    // The upper half is the file's mode.
    zip_uint32_t attributes = 0;
    zip_file_get_external_attributes(archive_.get(), index, 0, nullptr, &attributes);
    members_.push_back({status.name, index, status.size, status.comp_size, status.crc,
                        status.comp_method == ZIP_CM_DEFLATE, ((attributes >> 16) & 0111) != 0});
  }
  require_sane_sizes();
}

void ZipReader::require_sane_sizes() const {
  uint64_t unclaimed = fs::file_size(path_);
  const uint64_t limit = std::clamp(unclaimed * kLargestExpansion, kAlwaysAllowedSize, kLargestExpandedSize);
  uint64_t expanded = 0;
  for (const ZipMember& member : members_) {
    if (member.compressed_size > unclaimed) {
      throw Error("{}: its members overlap, or reach past its end", path_.string());
    }
    if (member.size > limit - expanded) {
      throw Error("{}: it expands to more than {} MiB, the limit for a file of its size", path_.string(),
                  limit >> 20);
    }
    unclaimed -= member.compressed_size;
    expanded += member.size;
  }
}

const ZipMember* ZipReader::find(std::string_view name) const {
  return find_by(members_, name, &ZipMember::name);
}

void ZipReader::stream(const ZipMember& member, const ByteSink& sink) const {
  uint64_t total = 0;
  const ByteSink counted = [&](std::string_view piece) {
    total += piece.size();
    if (total > member.size) {
      throw Error("it is larger than the archive says");
    }
    sink(piece);
  };
  try {
    MemberInput input(archive_.get(), archive_mutex_, member);
    if (member.is_deflated) {
      inflate(input, member, counted);
    } else {
      for (std::string_view piece = input.next(); !piece.empty(); piece = input.next()) {
        counted(piece);
      }
    }
    if (total < member.size) {
      throw Error("it is smaller than the archive says");
    }
  } catch (const Error& error) {
    throw Error("{}: {}: {}", path_.string(), member.name, error.what());
  }
}

std::string ZipReader::read(std::string_view name) const {
  const ZipMember* member = find(name);
  if (member == nullptr) {
    throw Error("{}: {} is missing", path_.string(), name);
  }
  return read(*member);
}

std::string ZipReader::read(const ZipMember& member) const {
  if (member.size > kLargestTextMember) {
    throw Error("{}: {} has {} bytes; the limit is {}", path_.string(), member.name, member.size,
                kLargestTextMember);
  }
  std::string bytes;
  bytes.reserve(member.size);
  stream(member, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

}  // namespace wheelhouse

#include "wheel/fatbin.hpp"

#include <elf.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "os/text.hpp"
#include "wheel/bytes.hpp"

namespace wheelhouse {
namespace {

using namespace std::string_view_literals;

// NVIDIA does not document these layouts. The tests hold them to cuobjdump's reading.
struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t arch;
  uint64_t source_name;
  uint64_t flags;
  uint64_t obfuscation_key;
  uint64_t uncompressed_size;
};

constexpr uint32_t kFatbinMagic = 0xBA55ED50;
constexpr uint16_t kPtxKind = 1;
constexpr uint16_t kCubinKind = 2;
constexpr uint64_t kOlderCompressionFlags = 0x1000 | 0x4000;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kArchSpecificFlag = 0x100000;
constexpr uint64_t kFamilyFlag = 0x200000;

/// A cubin names its sections first, so a glance is nearly always enough. PTX may open with large tables.
constexpr uint64_t kGlance = uint64_t{8} << 10;
constexpr uint64_t kLongestLook = uint64_t{4} << 20;

GpuArch arch_of(uint32_t number, char suffix) {
  if (number < 10 || number > 999) {
    throw Error("it has GPU code for architecture {}, which cannot be right", number);
  }
  return {static_cast<int>(number / 10), static_cast<int>(number % 10), suffix};
}

/// Up to version 7 of its format, which CUDA 12 writes for sm_90, a cubin's header says it all.
bool is_older_cubin(std::string_view bytes) { return is_cubin(bytes) && bytes[EI_ABIVERSION] < 8; }

bool is_older_arch_specific_cubin(std::string_view bytes) {
  return is_older_cubin(bytes) && (value_at<Elf64_Ehdr>(bytes, 0).e_flags & 0x800) != 0;
}

char suffix_of(const EntryHeader& entry, std::string_view code) {
  if ((entry.flags & kArchSpecificFlag) != 0 || is_older_arch_specific_cubin(code)) {
    return 'a';
  }
  return (entry.flags & kFamilyFlag) != 0 ? 'f' : '\0';
}

bool shows_code(GpuCodeKind kind, std::string_view bytes) {
  return kind == GpuCodeKind::cubin ? contains(bytes, "\0.text."sv)
                                    : contains(bytes, ".entry") || contains(bytes, ".func");
}

/// Tells code from the empty stubs that nvcc adds for every target, expanding as little as it can.
class CodeDetector {
 public:
  explicit CodeDetector(uint64_t input_size) : allowance_((uint64_t{256} << 20) + 64 * input_size) {}

  /// As much of the entry's start as was read, or nothing for a stub. It lasts until the next call.
  std::optional<std::string_view> code_in(GpuCodeKind kind, const EntryHeader& entry,
                                          std::string_view payload) {
    if (entry.obfuscation_key != 0 || (entry.flags & kOlderCompressionFlags) != 0) {
      return std::string_view();  // It cannot be read, and nobody hides a stub.
    }
    if ((entry.flags & (kLz4Flag | kZstdFlag)) == 0) {
      return shows_code(kind, payload) ? std::optional(payload) : std::nullopt;
    }
    for (const uint64_t most : {kGlance, kLongestLook}) {
      if (shows_code(kind, expand(entry, slice(payload, 0, entry.compressed_size), most))) {
        return buffer_;
      }
      if (entry.uncompressed_size <= most) {
        return std::nullopt;
      }
    }
    return kind == GpuCodeKind::ptx ? std::optional<std::string_view>(buffer_) : std::nullopt;
  }

 private:
  std::string_view expand(const EntryHeader& entry, std::string_view compressed, uint64_t most) {
    // zstd expands a whole block at the least.
    const uint64_t cost = std::min(entry.uncompressed_size, std::max<uint64_t>(most, ZSTD_BLOCKSIZE_MAX));
    if (cost > allowance_) {
      throw Error("its GPU code expands far beyond what a compiler's does");
    }
    allowance_ -= cost;
    buffer_.resize(std::min(entry.uncompressed_size, most));
    if (!((entry.flags & kZstdFlag) != 0 ? fill_from_zstd(compressed) : fill_from_lz4(compressed))) {
      throw Error("its compressed GPU code for sm_{} is damaged", entry.arch);
    }
    return buffer_;
  }

  bool fill_from_zstd(std::string_view compressed) {
    ZSTD_DCtx_reset(zstd_.get(), ZSTD_reset_session_only);
    ZSTD_inBuffer input{compressed.begin(), compressed.size(), 0};
    ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
    return ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &output, &input)) == 0 &&
           output.pos == output.size;
  }

  bool fill_from_lz4(std::string_view compressed) {
    const auto wanted = static_cast<int>(buffer_.size());
    const auto offered = static_cast<int>(std::min<size_t>(compressed.size(), LZ4_MAX_INPUT_SIZE));
    return LZ4_decompress_safe_partial(compressed.begin(), buffer_.data(), offered, wanted, wanted) == wanted;
  }

  uint64_t allowance_;
  std::string buffer_;
  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

void note_versions(GpuCodeKind kind, const EntryHeader& entry, GpuContents& contents) {
  const std::pair<unsigned, unsigned> version(entry.code_version >> 16, entry.code_version & 0xffff);
  if (kind == GpuCodeKind::ptx) {
    contents.ptx_version = std::max(contents.ptx_version, version);
  }
  // CUDA 12 writes version 8 of the cubin format only for the GPUs from sm_100 on.
  contents.is_from_cuda_13 |=
      kind == GpuCodeKind::ptx ? version.first >= 9 : version.second >= 8 && entry.arch < 100;
}

void count_entries(std::string_view entries, CodeDetector& detector, GpuContents& contents) {
  while (!entries.empty()) {
    const auto entry = value_at<EntryHeader>(entries, 0);
    if (entry.header_size < sizeof entry) {
      throw Error("an entry of its GPU code has a header of only {} bytes", entry.header_size);
    }
    const std::string_view payload = slice(entries, entry.header_size, entry.payload_size);
    entries.remove_prefix(entry.header_size + payload.size());
    if (entry.kind != kPtxKind && entry.kind != kCubinKind) {
      continue;
    }
    const GpuCodeKind kind = entry.kind == kPtxKind ? GpuCodeKind::ptx : GpuCodeKind::cubin;
    if (const auto code = detector.code_in(kind, entry, payload)) {
      ++contents.counts[{kind, arch_of(entry.arch, suffix_of(entry, *code))}];
      note_versions(kind, entry, contents);
    }
  }
}

}  // namespace

std::string cuda_for_ptx(std::string_view version) {
  const uint64_t major = parse_unsigned(split_once(version, ".").first).value_or(0);
  const uint64_t minor = parse_unsigned(split_once(version, ".").second).value_or(0);
  // They count in step from PTX 7.0 and CUDA 11.0, except that CUDA 12.6 brought no new PTX.
  return major < 7 ? "" : fmt::format("{}.{}", major + 4, major == 8 && minor > 5 ? minor + 1 : minor);
}

bool is_fatbin(std::string_view first_bytes) {
  return first_bytes.size() >= sizeof kFatbinMagic && value_at<uint32_t>(first_bytes, 0) == kFatbinMagic;
}

bool is_cubin(std::string_view first_bytes) {
  return first_bytes.starts_with(ELFMAG) && first_bytes.size() >= sizeof(Elf64_Ehdr) &&
         value_at<Elf64_Ehdr>(first_bytes, 0).e_machine == EM_CUDA;
}

GpuContents read_fatbins(std::string_view bytes) {
  GpuContents contents;
  CodeDetector detector(bytes.size());
  // Linkers pad between containers with zeros.
  for (size_t offset = 0; (offset = bytes.find_first_not_of('\0', offset)) != std::string_view::npos;) {
    const auto container = value_at<ContainerHeader>(bytes, offset);
    if (container.magic != kFatbinMagic || container.header_size < sizeof container) {
      throw Error("its GPU code is damaged at offset {}", offset);
    }
    count_entries(slice(bytes, offset + container.header_size, container.entries_size), detector, contents);
    offset += container.header_size + container.entries_size;
  }
  return contents;
}

GpuContents read_cubin(std::string_view bytes) {
  const auto header = value_at<Elf64_Ehdr>(bytes, 0);
  slice(bytes, header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  if (!shows_code(GpuCodeKind::cubin, bytes)) {
    return {};
  }
  if (is_older_cubin(bytes)) {
    const char suffix = is_older_arch_specific_cubin(bytes) ? 'a' : '\0';
    return {.counts = {{{GpuCodeKind::cubin, arch_of(header.e_flags & 0xff, suffix)}, 1}}};
  }
  // Later ones have the suffix only in the note that holds ptxas's options.
  const uint32_t number = (header.e_flags >> 8) & 0xff;
  const std::string_view after = split_once(bytes, fmt::format("-arch sm_{}", number)).second;
  const char suffix = after.starts_with('a') || after.starts_with('f') ? after.front() : '\0';
  return {.counts = {{{GpuCodeKind::cubin, arch_of(number, suffix)}, 1}}, .is_from_cuda_13 = number < 100};
}

}  // namespace wheelhouse

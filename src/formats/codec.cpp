#include "formats/codec.h"

#include <bzlib.h>
#include <lz4.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

struct Naming {
  Codec codec;
  /// Empty for a codec that scripts can only read.
  std::string_view word;
  std::string_view suffix;
};

constexpr std::array<Naming, 7> namings{{
    {Codec::none, "NONE", ""},
    {Codec::gzip, "GZ", ".gz"},
    {Codec::bzip2, "BZ2", ".bz2"},
    {Codec::snappy, "SNAPPY", ".snappy"},
    {Codec::lz4, "LZ4", ".lz4"},
    {Codec::zstd, "ZST", ".zst"},
    {Codec::deflate, "", ".deflate"},
}};

/// Hadoop's readers have a buffer of 256 KiB for a block, packed or plain.
constexpr std::size_t hadoop_block_bytes = 128 << 10;
/// zlib and bzip2 count in 32 bits.
constexpr std::size_t max_member_bytes = 1 << 30;

/// Appends what `pack(room)` writes into `bound` bytes. It returns their count, or 0 if it failed.
void append_packed(std::string& out, std::size_t bound, auto pack) {
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + bound, [&](char* data, std::size_t) { return start + pack(data + start); });
  // With room for the worst case, nothing else can go wrong.
  if (out.size() == start) throw Error(Code::limit, "there is not enough memory to compress the output");
}

void append_deflated(std::string& out, std::string_view plain, Codec codec) {
  constexpr int memory_level = 8;
  constexpr std::size_t gzip_wrapper_bytes = 18;
  const std::size_t bound = compressBound(plain.size()) + gzip_wrapper_bytes;
  append_packed(out, bound, [&](char* room) -> std::size_t {
    z_stream stream{};
    const int window = codec == Codec::gzip ? MAX_WBITS + 16 : MAX_WBITS;
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window, memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
      return 0;
    }
    stream.next_in = reinterpret_cast<const Bytef*>(plain.data());
    stream.avail_in = plain.size();
    stream.next_out = reinterpret_cast<Bytef*>(room);
    stream.avail_out = bound;
    const std::size_t size = deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
    deflateEnd(&stream);
    return size;
  });
}

void append_bzip2(std::string& out, std::string_view plain) {
  unsigned size = plain.size() + plain.size() / 100 + 600;
  // In units of 100 kB. Both sides allocate by it, so a short text gets no more than it needs.
  const int block_size = std::min(plain.size() / 100'000 + 1, 9UZ);
  // The library only reads its input, but refuses a null pointer.
  char* const input = const_cast<char*>(plain.empty() ? "" : plain.data());
  append_packed(out, size, [&](char* room) -> std::size_t {
    return BZ2_bzBuffToBuffCompress(room, &size, input, plain.size(), block_size, 0, 0) == BZ_OK ? size : 0;
  });
}

void append_zstd(std::string& out, std::string_view plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const std::size_t bound = ZSTD_compressBound(plain.size());
  append_packed(out, bound, [&](char* room) -> std::size_t {
    if (!context) return 0;
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const std::size_t size = ZSTD_compress2(context.get(), room, bound, plain.data(), plain.size());
    return ZSTD_isError(size) ? 0 : size;
  });
}

void store_big_endian(char* out, std::uint32_t value) {
  if constexpr (std::endian::native == std::endian::little) value = std::byteswap(value);
  std::memcpy(out, &value, sizeof value);
}

void append_hadoop_block(std::string& out, std::string_view plain, Codec codec) {
  constexpr std::size_t length_bytes = 4;
  if (plain.empty()) {
    out.append(length_bytes, '\0');
    return;
  }
  const std::size_t header = out.size();
  out.append(2 * length_bytes, '\0');
  const std::size_t bound =
      codec == Codec::lz4 ? LZ4_compressBound(plain.size()) : snappy::MaxCompressedLength(plain.size());
  append_packed(out, bound, [&](char* room) -> std::size_t {
    if (codec == Codec::lz4) return LZ4_compress_default(plain.data(), room, plain.size(), bound);
    std::size_t size = 0;
    snappy::RawCompress(plain.data(), plain.size(), room, &size);
    return size;
  });
  store_big_endian(&out[header], plain.size());
  store_big_endian(&out[header + length_bytes], out.size() - header - 2 * length_bytes);
}

void append_member(std::string& out, std::string_view plain, Codec codec) {
  switch (codec) {
    case Codec::none:
      out += plain;
      return;
    case Codec::gzip:
    case Codec::deflate:
      return append_deflated(out, plain, codec);
    case Codec::bzip2:
      return append_bzip2(out, plain);
    case Codec::snappy:
    case Codec::lz4:
      return append_hadoop_block(out, plain, codec);
    case Codec::zstd:
      return append_zstd(out, plain);
  }
}

}  // namespace

Codec codec_of_file(std::string_view name) {
  const std::string_view suffix = name.substr(std::min(name.rfind('.'), name.size()));
  const auto found =
      std::ranges::find_if(namings, [&](const Naming& naming) { return equal_ignoring_case(naming.suffix, suffix); });
  return found == namings.end() ? Codec::none : found->codec;
}

std::optional<Codec> codec_named(std::string_view word) {
  const auto found = std::ranges::find(namings, word, &Naming::word);
  return word.empty() || found == namings.end() ? std::nullopt : std::optional(found->codec);
}

std::string_view suffix_of(Codec codec) { return std::ranges::find(namings, codec, &Naming::codec)->suffix; }

void append_compressed(std::string& out, std::string_view plain, Codec codec) {
  const std::size_t most = codec == Codec::snappy || codec == Codec::lz4 ? hadoop_block_bytes : max_member_bytes;
  do {
    const std::string_view piece = plain.substr(0, most);
    append_member(out, piece, codec);
    plain.remove_prefix(piece.size());
  } while (!plain.empty());
}

}  // namespace galley

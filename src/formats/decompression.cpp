#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>
#include <utility>

#include "base/error.h"
#include "formats/codec.h"
#include "formats/decompressor.h"

namespace galley {
namespace {

using namespace std::string_view_literals;

/// No byte of Snappy or LZ4 data stands for more plain ones than this.
constexpr std::size_t max_expansion = 255;

constexpr std::string_view snappy_frame_magic = "\xFF\x06\0\0sNaPpY"sv;

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

std::uint32_t little_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) value |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
  return value;
}

/// CRC-32C, eight bytes at a time.
std::uint32_t castagnoli_crc(std::string_view bytes) {
  static constexpr auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 8> result{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : result) {
        for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78 : 0);
        table[byte] = crc;
      }
    }
    return result;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t carried = std::exchange(crc, 0);
    for (std::size_t i = 0; i < 8; ++i) crc ^= tables[7 - i][(carried >> 8 * i ^ bytes[i]) & 0xFF];
  }
  for (const char byte : bytes) crc = crc >> 8 ^ tables[0][(crc ^ byte) & 0xFF];
  return ~crc;
}

class PlainStream final : public ByteStream {
 public:
  explicit PlainStream(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = file_->read_at(offset_, into);
    offset_ += count;
    return count;
  }

 private:
  std::shared_ptr<const File> file_;
  std::uint64_t offset_ = 0;
};

/// ISA-L inflates faster than zlib. It reads up to eight bytes ahead, which is just gzip's trailer, so it
/// could not tell where a member of zlib's own format ends.
class GzipDecoder final : public Decompressor {
 public:
  explicit GzipDecoder(PackedInput input) : Decompressor(std::move(input)) { start_member(); }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    has_header_ = false;
  }

  Step decode(std::span<char> into) override {
    const std::string_view packed = input_.peek();
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));
    state_.avail_in = packed.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = into.size();
    // Left to itself, `isal_inflate` misreads a header that comes in two pieces.
    int status = has_header_ ? ISAL_DECOMP_OK : isal_read_gzip_header(&state_, &header_);
    has_header_ = status == ISAL_DECOMP_OK;
    if (has_header_) status = isal_inflate(&state_);
    if (status < 0) {
      throw input_.damaged(!has_header_                        ? "wrong header"
                           : status == ISAL_INCORRECT_CHECKSUM ? "wrong checksum"
                                                               : "invalid data");
    }
    input_.skip(packed.size() - state_.avail_in);
    const Step step{into.size() - state_.avail_out, state_.block_state == ISAL_BLOCK_FINISH};
    if (step.member_ended) start_member();
    return step;
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool has_header_ = false;
};

class ZlibDecoder final : public Decompressor {
 public:
  explicit ZlibDecoder(PackedInput input) : Decompressor(std::move(input)) {
    if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
  }
  ~ZlibDecoder() override { inflateEnd(&stream_); }

 private:
  Step decode(std::span<char> into) override {
    const std::string_view packed = input_.peek();
    stream_.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_.avail_in = packed.size();
    stream_.next_out = reinterpret_cast<Bytef*>(into.data());
    stream_.avail_out = into.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw input_.damaged(stream_.msg ? stream_.msg : zError(status));
    }
    input_.skip(packed.size() - stream_.avail_in);
    if (status == Z_STREAM_END) inflateReset(&stream_);
    return {into.size() - stream_.avail_out, status == Z_STREAM_END};
  }

  z_stream stream_{};
};

class Bzip2Decoder final : public Decompressor {
 public:
  using Decompressor::Decompressor;
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

 private:
  Step decode(std::span<char> into) override {
    if (!stream_.state && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) throw std::bad_alloc();
    const std::string_view packed = input_.peek();
    stream_.next_in = const_cast<char*>(packed.data());
    stream_.avail_in = packed.size();
    stream_.next_out = into.data();
    stream_.avail_out = into.size();
    const int status = BZ2_bzDecompress(&stream_);
    if (status == BZ_MEM_ERROR) throw std::bad_alloc();
    if (status < 0) throw input_.damaged(status == BZ_DATA_ERROR_MAGIC ? "wrong header" : "invalid data");
    input_.skip(packed.size() - stream_.avail_in);
    if (status == BZ_STREAM_END) BZ2_bzDecompressEnd(&stream_);
    return {into.size() - stream_.avail_out, status == BZ_STREAM_END};
  }

  bz_stream stream_{};
};

/// The library refuses a window of more than 128 MiB, which bounds the memory.
class ZstdDecoder final : public Decompressor {
 public:
  explicit ZstdDecoder(PackedInput input) : Decompressor(std::move(input)), context_(ZSTD_createDCtx()) {
    if (!context_) throw std::bad_alloc();
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

 private:
  Step decode(std::span<char> into) override {
    const std::string_view packed = input_.peek();
    ZSTD_inBuffer in{packed.data(), packed.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(status)) throw input_.damaged(ZSTD_getErrorName(status));
    input_.skip(in.pos);
    return {out.pos, status == 0};
  }

  ZSTD_DCtx* context_;
};

class Lz4FrameDecoder final : public Decompressor {
 public:
  explicit Lz4FrameDecoder(PackedInput input) : Decompressor(std::move(input)) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION))) throw std::bad_alloc();
  }
  ~Lz4FrameDecoder() override { LZ4F_freeDecompressionContext(context_); }

  static bool recognises(std::string_view start) {
    const std::uint32_t magic = little_endian(start.substr(0, 4));
    return magic == LZ4F_MAGICNUMBER || (magic & ~0xFU) == LZ4F_MAGIC_SKIPPABLE_START;
  }

 private:
  Step decode(std::span<char> into) override {
    const std::string_view packed = input_.peek();
    std::size_t consumed = packed.size();
    std::size_t produced = into.size();
    const std::size_t status = LZ4F_decompress(context_, into.data(), &produced, packed.data(), &consumed, nullptr);
    if (LZ4F_isError(status)) throw input_.damaged(LZ4F_getErrorName(status));
    input_.skip(consumed);
    return {produced, status == 0};
  }

  LZ4F_dctx* context_ = nullptr;
};

/// For the formats whose pieces are unpacked whole.
class BlockDecoder : public Decompressor {
 public:
  using Decompressor::Decompressor;

 protected:
  /// The plain bytes of the next piece, which may be none.
  virtual std::string_view next_piece() = 0;
  virtual bool owes_pieces() const { return false; }

  std::string_view unpack_snappy(std::string_view packed, std::size_t most) {
    std::size_t size = 0;
    const bool plausible = snappy::GetUncompressedLength(packed.data(), packed.size(), &size) &&
                           size <= std::min(most, packed.size() * max_expansion);
    if (!plausible || !snappy::RawUncompress(packed.data(), packed.size(), room_for(size))) {
      throw input_.damaged("invalid block");
    }
    return {plain_.data(), size};
  }

  std::string_view unpack_lz4(std::string_view packed, std::size_t most) {
    most = std::min({most, packed.size() * max_expansion, max_unpacked_bytes});
    const int size = LZ4_decompress_safe(packed.data(), room_for(most), packed.size(), most);
    if (size < 0) throw input_.damaged("invalid block");
    return {plain_.data(), static_cast<std::size_t>(size)};
  }

 private:
  Step decode(std::span<char> into) final {
    if (unread_.empty()) unread_ = next_piece();
    const std::size_t count = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(count);
    return {count, unread_.empty() && !owes_pieces()};
  }

  char* room_for(std::size_t size) {
    input_.check_block_size(size);
    if (plain_.size() < size) plain_.resize(size);
    return plain_.data();
  }

  std::string plain_;
  std::string_view unread_;
};

/// A block is its plain length, and then pieces that add up to it, each after its packed length.
class HadoopDecoder final : public BlockDecoder {
 public:
  HadoopDecoder(PackedInput input, Codec codec) : BlockDecoder(std::move(input)), codec_(codec) {}

 private:
  std::string_view next_piece() override {
    if (owed_ == 0) {
      owed_ = big_endian(input_.take(4));
      return {};
    }
    const std::string_view packed = input_.take(big_endian(input_.take(4)));
    const std::string_view plain = codec_ == Codec::lz4 ? unpack_lz4(packed, owed_) : unpack_snappy(packed, owed_);
    owed_ -= plain.size();
    return plain;
  }

  bool owes_pieces() const override { return owed_ > 0; }

  Codec codec_;
  std::size_t owed_ = 0;
};

class SnappyFrameDecoder final : public BlockDecoder {
 public:
  using BlockDecoder::BlockDecoder;

 private:
  enum PieceType : std::uint32_t { packed = 0, stored = 1, first_skippable = 0x80 };
  static constexpr std::size_t max_piece_bytes = 64 << 10;

  std::string_view next_piece() override {
    const std::uint32_t header = little_endian(input_.take(4));
    const std::uint32_t type = header & 0xFF;
    const std::string_view body = input_.take(header >> 8);
    if (type >= first_skippable) return {};
    if (type > stored || body.size() < 4) throw input_.damaged("invalid block");
    const std::uint32_t checksum = little_endian(body.substr(0, 4));
    // A copy of stored bytes, as looking ahead in the input would move them.
    const std::string_view plain =
        type == packed ? unpack_snappy(body.substr(4), max_piece_bytes) : stored_.assign(body.substr(4));
    if (std::rotr(castagnoli_crc(plain), 15) + 0xA282EAD8 != checksum) throw input_.damaged("wrong checksum");
    return plain;
  }

  std::string stored_;
};

std::unique_ptr<Decompressor> decoder_of(std::shared_ptr<const File> file, Codec codec) {
  switch (codec) {
    case Codec::none:
      break;
    case Codec::gzip:
      return std::make_unique<GzipDecoder>(PackedInput(std::move(file), "gzip"));
    case Codec::deflate:
      return std::make_unique<ZlibDecoder>(PackedInput(std::move(file), "zlib"));
    case Codec::bzip2:
      return std::make_unique<Bzip2Decoder>(PackedInput(std::move(file), "bzip2"));
    case Codec::zstd:
      return std::make_unique<ZstdDecoder>(PackedInput(std::move(file), "Zstandard"));
    case Codec::lz4:
    case Codec::snappy: {
      PackedInput input(std::move(file), codec == Codec::lz4 ? "LZ4" : "Snappy");
      const std::string_view start = input.peek(snappy_frame_magic.size());
      if (codec == Codec::lz4 && Lz4FrameDecoder::recognises(start)) {
        return std::make_unique<Lz4FrameDecoder>(std::move(input));
      }
      if (codec == Codec::snappy && start.starts_with(snappy_frame_magic)) {
        return std::make_unique<SnappyFrameDecoder>(std::move(input));
      }
      return std::make_unique<HadoopDecoder>(std::move(input), codec);
    }
  }
  return nullptr;
}

/// Refuses a file that expands too far. Once one looks like it, a second decoder goes ahead to find out, since that is
/// much quicker than to use all the bytes up to the limit.
class LimitedStream final : public ByteStream {
 public:
  LimitedStream(std::shared_ptr<const File> file, Codec codec)
      : file_(std::move(file)), codec_(codec), decoder_(decoder_of(file_, codec)) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t count = decoder_->read(into);
    if (decoder_->is_dense() && !std::exchange(has_looked_ahead_, true)) look_ahead();
    return count;
  }

 private:
  void look_ahead() const {
    const std::unique_ptr<Decompressor> ahead = decoder_of(file_, codec_);
    std::string room(read_ahead_bytes, 0);
    while (ahead->read(room) == room.size() && (ahead->produced() < decoder_->produced() || ahead->is_dense())) {
    }
  }

  std::shared_ptr<const File> file_;
  Codec codec_;
  std::unique_ptr<Decompressor> decoder_;
  bool has_looked_ahead_ = false;
};

}  // namespace

std::unique_ptr<ByteStream> decompressed(std::shared_ptr<const File> file, Codec codec) {
  if (codec == Codec::none) return std::make_unique<PlainStream>(std::move(file));
  return std::make_unique<LimitedStream>(std::move(file), codec);
}

}  // namespace galley

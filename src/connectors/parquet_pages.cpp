#include "connectors/parquet_pages.h"

#include <arrow/util/compression.h>
#include <parquet/exception.h>
#include <parquet/metadata.h>
#include <zlib.h>

#include "connectors/parquet_file.h"
#include "formats/expansion.h"
#include "formats/snappy_block.h"

namespace galley {
namespace {

using parquet::ParquetException;

/// Reads Thrift's compact protocol. Past the end of its bytes it gives zeros, which end every structure.
class ThriftReader {
 public:
  enum Wire : std::uint8_t { stop, yes, no, i8, i16, i32, i64, real, binary, list, set, map, structure, uuid };

  explicit ThriftReader(std::string_view bytes) : bytes_(bytes) {}

  std::size_t position() const { return position_; }
  bool ran_out() const { return position_ > bytes_.size(); }

  /// Calls `read(id, wire)` for each field of a structure. It must read or skip the field's value.
  void fields(auto read) {
    constexpr int max_depth = 16;
    if (++depth_ > max_depth) fail();
    std::int64_t id = 0;
    for (std::uint8_t head = byte(); head != stop; head = byte()) {
      id = head >> 4 ? id + (head >> 4) : integer(i32);
      read(id, static_cast<Wire>(head & 0xF));
    }
    --depth_;
  }

  std::int32_t integer(Wire wire) {
    if (wire != i32) fail();
    const auto zigzag = static_cast<std::uint32_t>(varint());
    return static_cast<std::int32_t>(zigzag >> 1 ^ -(zigzag & 1));
  }

  std::size_t count(Wire wire) {
    const std::int32_t number = integer(wire);
    if (number < 0 && !ran_out()) fail();
    return number;
  }

  void skip(Wire wire) {
    if (wire == structure) return fields([&](std::int64_t, Wire inner) { skip(inner); });
    if (wire == list || wire == set) return skip_list();
    if (wire >= i16 && wire <= i64) {
      varint();
    } else if (wire == binary) {
      position_ += static_cast<std::uint32_t>(varint());
    } else if (wire == i8 || wire == real || wire == uuid) {
      position_ += wire == i8 ? 1 : wire == real ? 8 : 16;
    } else if (wire != yes && wire != no) {
      fail();
    }
  }

 private:
  [[noreturn]] static void fail() { throw ParquetException("a page's header is damaged"); }

  std::uint8_t byte() { return position_++ < bytes_.size() ? bytes_[position_ - 1] : 0; }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const std::uint64_t next = byte();
      number |= (next & 0x7F) << shift;
      if (next < 0x80) return number;
    }
    fail();
  }

  void skip_list() {
    const std::uint8_t head = byte();
    const auto wire = static_cast<Wire>(head & 0xF);
    if (wire == list || wire == set) fail();
    for (std::uint64_t left = head >> 4 == 0xF ? varint() : head >> 4; left > 0 && !ran_out(); --left) {
      skip(wire == yes || wire == no ? i8 : wire);
    }
  }

  std::string_view bytes_;
  std::size_t position_ = 0;
  int depth_ = 0;
};

/// The numbers are those of the fields in the format's parquet.thrift.
PageHeader read_page_header(ThriftReader& in) {
  using Wire = ThriftReader::Wire;
  PageHeader page;
  const auto version_1 = [&](std::int64_t id, Wire wire) {
    switch (id) {
      case 1:
        page.entries = in.count(wire);
        break;
      case 2:
        page.encoding = in.integer(wire);
        break;
      case 3:
        page.definition_encoding = in.integer(wire);
        break;
      case 4:
        page.repetition_encoding = in.integer(wire);
        break;
      default:
        in.skip(wire);
    }
  };
  const auto dictionary = [&](std::int64_t id, Wire wire) { id <= 2 ? version_1(id, wire) : in.skip(wire); };
  const auto version_2 = [&](std::int64_t id, Wire wire) {
    switch (id) {
      case 1:
        page.entries = in.count(wire);
        break;
      case 4:
        page.encoding = in.integer(wire);
        break;
      case 5:
        page.definition_bytes = in.count(wire);
        break;
      case 6:
        page.repetition_bytes = in.count(wire);
        break;
      case 7:
        page.is_compressed = wire != Wire::no;
        break;
      default:
        in.skip(wire);
    }
  };
  in.fields([&](std::int64_t id, Wire wire) {
    switch (id) {
      case 1:
        page.type = in.integer(wire);
        break;
      case 2:
        page.plain_size = in.count(wire);
        break;
      case 3:
        page.stored_size = in.count(wire);
        break;
      case 4:
        page.checksum = in.integer(wire);
        break;
      case 5:
        in.fields(version_1);
        break;
      case 7:
        in.fields(dictionary);
        break;
      case 8:
        in.fields(version_2);
        break;
      default:
        in.skip(wire);
    }
  });
  return page;
}

const std::uint8_t* unsigned_bytes(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

}  // namespace

std::pair<PageBytes, char*> PageBytes::allocate(std::size_t size) {
  // Not `make_shared`, which would visit every byte in a build without optimization.
  const std::shared_ptr<char[]> bytes(new char[size + slack]);
  std::memset(bytes.get() + size, 0, slack);
  return {{{bytes.get(), size}, bytes}, bytes.get()};
}

ParquetPages::ParquetPages(std::shared_ptr<const File> file, std::uint64_t file_size,
                           const parquet::ColumnChunkMetaData& chunk)
    : file_(std::move(file)),
      file_size_(file_size),
      next_header_(start_of_chunk(chunk)),
      compression_(chunk.compression()) {
  if (chunk.crypto_metadata()) throw ParquetException("a column is encrypted");
  if (!chunk.file_path().empty()) throw ParquetException("a column is kept in another file");
}

ParquetPages::~ParquetPages() = default;

PageBytes ParquetPages::bytes_at(std::uint64_t offset, std::size_t size) {
  if (offset < buffer_offset_ || offset + size > buffer_offset_ + buffer_.view.size()) {
    // That mostly brings the next header along.
    constexpr std::size_t ahead = 4 << 10;
    buffer_ = {};
    const auto [bytes, out] = PageBytes::allocate(std::min(size + ahead, file_size_ - offset));
    if (file_->read_at(offset, {out, bytes.view.size()}) < bytes.view.size())
      throw ParquetException("it ends too soon");
    buffer_ = bytes;
    buffer_offset_ = offset;
  }
  return {buffer_.view.substr(offset - buffer_offset_), buffer_.owner};
}

PageHeader ParquetPages::next() {
  constexpr std::size_t max_header_bytes = 64 << 20;
  if (next_header_ >= file_size_) throw ParquetException("a page lies outside the file");
  const std::uint64_t room = file_size_ - next_header_;
  for (std::size_t size = 1; size <= std::min(room, max_header_bytes);) {
    const PageBytes bytes = bytes_at(next_header_, size);
    ThriftReader in(bytes.view);
    PageHeader page = read_page_header(in);
    if (in.ran_out()) {
      size = std::max(in.position(), std::min(bytes.view.size() * 2, room));
      continue;
    }
    if (page.type < 0 || page.stored_size > room - in.position()) break;
    page.offset = next_header_ + in.position();
    next_header_ = page.offset + page.stored_size;
    return page;
  }
  throw ParquetException("a page's header is damaged");
}

PageContent ParquetPages::content(const PageHeader& page) {
  PageBytes stored = bytes_at(page.offset, page.stored_size);
  stored.view = stored.view.substr(0, page.stored_size);
  if (page.checksum && *page.checksum != crc32_z(0, unsigned_bytes(stored.view), stored.view.size())) {
    throw ParquetException("a page's checksum does not match");
  }
  const std::size_t level_bytes = page.definition_bytes + page.repetition_bytes;
  if (level_bytes > std::min(page.stored_size, page.plain_size)) throw ParquetException("a page's levels exceed it");
  const PageBytes levels{stored.view.substr(0, level_bytes), level_bytes > 0 ? stored.owner : nullptr};
  stored.view.remove_prefix(level_bytes);
  if (compression_ == parquet::Compression::UNCOMPRESSED || !page.is_compressed) return {levels, stored};

  const std::size_t body_bytes = page.plain_size - level_bytes;
  if (expands_too_far(stored.view.size(), body_bytes))
    throw ParquetException("a page's " + expansion_cause(stored.view.size()));
  auto [body, out] = PageBytes::allocate(body_bytes + snappy_scratch_bytes);
  body.view.remove_suffix(snappy_scratch_bytes);
  if (body_bytes == 0) return {levels, body};
  if (compression_ == parquet::Compression::SNAPPY) {
    if (!decompress_snappy_block(stored.view, {out, body_bytes}))
      throw ParquetException("a page's Snappy data is damaged");
    return {levels, body};
  }
  if (!codec_) codec_ = parquet::GetCodec(compression_);
  PARQUET_ASSIGN_OR_THROW(const std::int64_t size,
                          codec_->Decompress(std::ssize(stored.view), unsigned_bytes(stored.view),
                                             std::ssize(body.view), reinterpret_cast<std::uint8_t*>(out)));
  if (size != std::ssize(body.view)) throw ParquetException("a page does not have the size that its header gives");
  return {levels, body};
}

}  // namespace galley

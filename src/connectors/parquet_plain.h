#pragma once

#include <parquet/encoding.h>
#include <parquet/schema.h>

#include "connectors/parquet_pages.h"

namespace galley {

/// The `count` places from `first` on, or the `count` that `chosen` lists, which are counted from `first`.
struct Selection {
  std::size_t first = 0;
  std::size_t count = 0;
  const std::uint32_t* chosen = nullptr;

  std::size_t operator[](std::size_t i) const { return first + (chosen ? chosen[i] : i); }
  Selection slice(std::size_t offset, std::size_t size) const {
    return chosen ? Selection{first, size, chosen + offset} : Selection{first + offset, size};
  }
};

/// Values in Parquet's PLAIN encoding, with access to any of them.
class PlainValues {
 public:
  explicit PlainValues(const parquet::ColumnDescriptor& column);

  /// Takes `count` values from the front of the bytes, and returns their size.
  std::size_t assign(const PageBytes& bytes, std::size_t count);

  /// As `ParquetConversion` takes them. A place of `no_row` is NULL, which only `with_nulls` allows.
  Vector stored(Selection places, bool with_nulls = false) const;

  /// Whether one sweep shows all the values to be valid UTF-8.
  bool are_surely_utf8() const;

 private:
  parquet::Type::type type_;
  /// Zero if each value has its length before it.
  std::size_t width_;
  PageBytes bytes_;
  /// Then, where each one's length is, and the end.
  std::vector<std::uint32_t> offsets_;
  std::uint32_t length_bits_ = 0;
};

/// One of Arrow's decoders, for an encoding that is neither PLAIN nor made of runs.
std::unique_ptr<parquet::Decoder> make_decoder(const parquet::ColumnDescriptor& column,
                                               parquet::Encoding::type encoding);

/// The next values of such a decoder, in the PLAIN encoding.
PageBytes decoded_as_plain(parquet::Decoder& decoder, const parquet::ColumnDescriptor& column, std::size_t count);

}  // namespace galley

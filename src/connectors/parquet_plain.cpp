#include "connectors/parquet_plain.h"

#include <parquet/exception.h>

#include <algorithm>

#include "formats/csv_index.h"

namespace galley {
namespace {

using parquet::ParquetException;
using Physical = parquet::Type;

constexpr std::size_t length_bytes = sizeof(std::uint32_t);

template <class Number>
Number load(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

std::size_t width_of(const parquet::ColumnDescriptor& column) {
  if (column.physical_type() == Physical::BYTE_ARRAY) return 0;
  if (column.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY) return column.type_length();
  return parquet::GetTypeByteSize(column.physical_type());
}

template <class Cell>
Vector gathered(Selection places, bool with_nulls, const Backing& owner, auto cell_at) {
  VectorWriter<Cell> out(places.count);
  Cell* const __restrict cells = out.cells();
  if (!places.chosen) {
    for (std::size_t i = 0; i < places.count; ++i) cells[i] = cell_at(places.first + i);
  } else if (!with_nulls) {
    for (std::size_t i = 0; i < places.count; ++i) cells[i] = cell_at(places.first + places.chosen[i]);
  } else {
    bool* const valid = out.validity();
    for (std::size_t i = 0; i < places.count; ++i) {
      valid[i] = places.chosen[i] != no_row;
      cells[i] = valid[i] ? cell_at(places.chosen[i]) : Cell{};
    }
  }
  if constexpr (std::is_same_v<Cell, std::string_view>) out.keep(owner);
  return out.finish();
}

template <class Stored, class Cell = Stored>
Vector gathered_numbers(const char* bytes, Selection places, bool with_nulls) {
  return gathered<Cell>(places, with_nulls, nullptr,
                        [bytes](std::size_t place) -> Cell { return load<Stored>(bytes + place * sizeof(Stored)); });
}

template <class Type>
void decode_into(parquet::Decoder& decoder, void* out, std::size_t count) {
  auto& typed = dynamic_cast<parquet::TypedDecoder<Type>&>(decoder);
  if (std::cmp_not_equal(typed.Decode(static_cast<Type::c_type*>(out), static_cast<int>(count)), count)) {
    throw ParquetException("a page has too few values");
  }
}

PageBytes decoded_texts(parquet::Decoder& decoder, std::size_t count) {
  std::vector<parquet::ByteArray> values(count);
  decode_into<parquet::ByteArrayType>(decoder, values.data(), count);
  std::size_t size = 0;
  for (const parquet::ByteArray& value : values) size += length_bytes + value.len;
  if (size > INT32_MAX) throw ParquetException("a page holds more than 2 GiB");
  auto [bytes, out] = PageBytes::allocate(size);
  for (const parquet::ByteArray& value : values) {
    std::memcpy(out, &value.len, length_bytes);
    out = copy_text(out + length_bytes, {reinterpret_cast<const char*>(value.ptr), value.len});
  }
  return bytes;
}

}  // namespace

PlainValues::PlainValues(const parquet::ColumnDescriptor& column)
    : type_(column.physical_type()), width_(width_of(column)) {}

std::size_t PlainValues::assign(const PageBytes& bytes, std::size_t count) {
  const std::size_t size = bytes.view.size();
  std::size_t end = count * (width_ > 0 ? width_ : length_bytes);
  if (width_ == 0 && end <= size) {
    offsets_.resize(count + 1);
    std::uint32_t* const offsets = offsets_.data();
    const char* const data = bytes.view.data();
    std::uint32_t length_bits = 0;
    end = 0;
    for (std::size_t i = 0; i < count && end <= size; ++i) {
      offsets[i] = end;
      const auto length = load<std::uint32_t>(data + end);
      length_bits |= length;
      end += length_bytes + length;
    }
    offsets[count] = end;
    length_bits_ = length_bits;
  }
  if (end > size) throw ParquetException("a page has too few values");
  bytes_ = {bytes.view.substr(0, end), bytes.owner};
  return end;
}

Vector PlainValues::stored(Selection places, bool with_nulls) const {
  const char* const data = bytes_.view.data();
  switch (type_) {
    case Physical::INT32:
      return gathered_numbers<std::int32_t>(data, places, with_nulls);
    case Physical::INT64:
      return gathered_numbers<std::int64_t>(data, places, with_nulls);
    case Physical::FLOAT:
      return gathered_numbers<float, double>(data, places, with_nulls);
    case Physical::DOUBLE:
      return gathered_numbers<double>(data, places, with_nulls);
    case Physical::BOOLEAN:
      return gathered<bool>(places, with_nulls, nullptr, [data](std::size_t place) { return (data[place] & 1) != 0; });
    case Physical::BYTE_ARRAY:
      return gathered<std::string_view>(
          places, with_nulls, bytes_.owner, [data, offsets = offsets_.data()](std::size_t place) {
            return std::string_view(data + offsets[place] + length_bytes, data + offsets[place + 1]);
          });
    default:
      return gathered<std::string_view>(places, with_nulls, bytes_.owner, [data, width = width_](std::size_t place) {
        return std::string_view(data + place * width, width);
      });
  }
}

bool PlainValues::are_surely_utf8() const {
  // Lengths whose bytes are ASCII cannot complete a broken character.
  return width_ == 0 && (length_bits_ & 0x80808080) == 0 && is_valid_utf8(bytes_.view);
}

std::unique_ptr<parquet::Decoder> make_decoder(const parquet::ColumnDescriptor& column,
                                               parquet::Encoding::type encoding) {
  // DuckDB lets the differences of 32-bit numbers have 33 bits. The low half of each sum is right either way.
  const bool as_longs = column.physical_type() == Physical::INT32 && encoding == parquet::Encoding::DELTA_BINARY_PACKED;
  return parquet::MakeDecoder(as_longs ? Physical::INT64 : column.physical_type(), encoding, &column);
}

PageBytes decoded_as_plain(parquet::Decoder& decoder, const parquet::ColumnDescriptor& column, std::size_t count) {
  const std::size_t width = width_of(column);
  if (count == 0) return PageBytes::allocate(0).first;
  if (width == 0) return decoded_texts(decoder, count);
  auto [bytes, out] = PageBytes::allocate(count * width);
  switch (column.physical_type()) {
    case Physical::INT32:
      if (decoder.encoding() == parquet::Encoding::DELTA_BINARY_PACKED) {
        std::vector<std::int64_t> longs(count);
        decode_into<parquet::Int64Type>(decoder, longs.data(), count);
        std::ranges::copy(longs, reinterpret_cast<std::int32_t*>(out));
      } else {
        decode_into<parquet::Int32Type>(decoder, out, count);
      }
      break;
    case Physical::INT64:
      decode_into<parquet::Int64Type>(decoder, out, count);
      break;
    case Physical::FLOAT:
      decode_into<parquet::FloatType>(decoder, out, count);
      break;
    case Physical::DOUBLE:
      decode_into<parquet::DoubleType>(decoder, out, count);
      break;
    default: {
      std::vector<parquet::FLBA> values(count);
      decode_into<parquet::FLBAType>(decoder, values.data(), count);
      for (const parquet::FLBA& value : values) out = copy_text(out, {reinterpret_cast<const char*>(value.ptr), width});
    }
  }
  return bytes;
}

}  // namespace galley

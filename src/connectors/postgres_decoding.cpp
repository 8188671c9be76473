#include "connectors/postgres_decoding.h"

#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "connectors/hex_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;

constexpr std::size_t most_batch_bytes = 1 << 20;

/// Why a value has no counterpart in SQL's type.
struct Misfit {
  const char* what;
};

/// The bytes are not what binary COPY sends.
struct Garbled {};

template <class Integer>
Integer big_endian(const char* bytes) {
  Integer value;
  std::memcpy(&value, bytes, sizeof value);
  return std::byteswap(value);
}

template <class Integer>
Integer whole(std::string_view field) {
  if (field.size() != sizeof(Integer)) throw Garbled();
  return big_endian<Integer>(field.data());
}

template <class Integer>
Integer take_number(std::string_view& bytes) {
  if (bytes.size() < sizeof(Integer)) throw Garbled();
  const auto value = big_endian<Integer>(bytes.data());
  bytes.remove_prefix(sizeof(Integer));
  return value;
}

/// False for NULL.
[[gnu::always_inline]] inline bool take_field(std::string_view& bytes, std::string_view& field) {
  const auto size = take_number<std::int32_t>(bytes);
  if (size < 0) return false;
  if (bytes.size() < static_cast<std::size_t>(size)) throw Garbled();
  field = {bytes.data(), static_cast<std::size_t>(size)};
  bytes.remove_prefix(size);
  return true;
}

/// The server's digits are from 0 to 9999, without zeros at either end. `weight` is the power of 10000 of the first.
template <class Cell>
Cell decimal_of(std::string_view field, int precision, int scale) {
  static constexpr std::array tens{1, 10, 100, 1000, 10'000};
  const std::size_t count = take_number<std::uint16_t>(field);
  const int weight = take_number<std::int16_t>(field);
  const auto sign = static_cast<NumericSign>(take_number<std::uint16_t>(field));
  take_number<std::uint16_t>(field);
  if (sign > NumericSign::minus) throw Misfit{sign == NumericSign::nan ? "NaN" : "an infinity"};
  if (field.size() != 2 * count) throw Garbled();
  if (count == 0) return 0;
  const auto digit = [&](std::size_t place) -> int { return big_endian<std::uint16_t>(field.data() + 2 * place); };

  const int first = digit(0), last = digit(count - 1);
  if (4 * weight + 1 + (first > 9) + (first > 99) + (first > 999) > precision - scale) {
    throw Misfit{"a number with too many digits before the point"};
  }
  int zeros = 4 * (weight + 1 - static_cast<int>(count)) + scale;
  const int dropped = std::max(-zeros, 0);
  if (dropped > 3 || last % tens[dropped] != 0) throw Misfit{"a number with too many digits after the point"};
  Cell digits = 0;
  for (std::size_t place = 0; place + 1 < count; ++place) digits = digits * 10'000 + digit(place);
  digits = digits * tens[4 - dropped] + last / tens[dropped];
  for (; zeros > 0; zeros -= 4) digits *= tens[std::min(zeros, 4)];
  return sign == NumericSign::minus ? -digits : digits;
}

template <class Cell>
Cell since_1970(std::string_view field, Cell until_2000) {
  using Limits = std::numeric_limits<Cell>;
  const auto since_2000 = whole<Cell>(field);
  if (since_2000 == Limits::min() || since_2000 == Limits::max()) throw Misfit{"an infinity"};
  if (since_2000 > Limits::max() - until_2000) throw Misfit{"a time after the year 294246"};
  return since_2000 + until_2000;
}

std::string_view decoded_uuid(std::string_view field, TextArena& arena) {
  if (field.size() != 16) throw Garbled();
  return uuid_text(field, arena);
}

/// Calls `use` with the function that makes a cell of a field and an arena, for a type that is no array.
template <class Use>
auto with_decoder(SqlType type, bool is_uuid, const Use& use) {
  using Field = std::string_view;
  switch (type.id()) {
    case Id::boolean:
      return use([](Field field, TextArena&) { return whole<std::int8_t>(field) != 0; });
    case Id::smallint:
      return use([](Field field, TextArena&) { return std::int32_t{whole<std::int16_t>(field)}; });
    case Id::integer:
      return use([](Field field, TextArena&) { return whole<std::int32_t>(field); });
    case Id::bigint:
      return use([](Field field, TextArena&) { return whole<std::int64_t>(field); });
    case Id::real:
      return use([](Field field, TextArena&) { return double{std::bit_cast<float>(whole<std::int32_t>(field))}; });
    case Id::double_precision:
      return use([](Field field, TextArena&) { return std::bit_cast<double>(whole<std::int64_t>(field)); });
    case Id::decimal: {
      const int precision = type.precision(), scale = type.scale();
      if (type.kind() == Kind::int128) {
        return use([=](Field field, TextArena&) { return decimal_of<Int128>(field, precision, scale); });
      }
      return use([=](Field field, TextArena&) { return decimal_of<std::int64_t>(field, precision, scale); });
    }
    case Id::date:
      return use([](Field field, TextArena&) { return since_1970(field, days_until_2000); });
    case Id::timestamp:
    case Id::timestamp_ntz:
      return use([](Field field, TextArena&) { return since_1970(field, microseconds_until_2000); });
    default:
      return use([=](Field field, TextArena& arena) { return is_uuid ? decoded_uuid(field, arena) : field; });
  }
}

template <class Decode>
Value take_elements(std::string_view& bytes, std::span<const std::uint32_t> lengths, const Decode& decode,
                    TextArena& arena) {
  if (lengths[0] > bytes.size()) throw Garbled();
  std::vector<Value> items(lengths[0]);
  for (Value& item : items) {
    if (lengths.size() > 1) {
      item = take_elements(bytes, lengths.subspan(1), decode, arena);
    } else if (std::string_view field; take_field(bytes, field)) {
      // An array can outlive its vector, so it takes a copy, which owns its text.
      const Value borrowing = boxed(decode(field, arena));
      item = borrowing;
    }
  }
  return Value::array(std::move(items));
}

template <class Decode>
Value array_of(std::string_view field, std::span<std::uint32_t> lengths, const Decode& decode, TextArena& arena) {
  const auto dimensions = take_number<std::uint32_t>(field);
  // Whether it has NULLs, and the type of its elements.
  take_number<std::uint64_t>(field);
  if (dimensions == 0) return Value::array({});
  if (dimensions != lengths.size()) throw Misfit{"an array with another number of dimensions"};
  for (std::uint32_t& length : lengths) {
    length = take_number<std::uint32_t>(field);
    if (take_number<std::int32_t>(field) != 1) throw Misfit{"an array whose first index is not 1"};
  }
  return take_elements(field, lengths, decode, arena);
}

/// Takes the next field of each row.
template <class Decode>
Vector take_column(std::span<std::string_view> rows, const Backing& bytes, const Decode& decode) {
  using Cell = std::invoke_result_t<Decode, std::string_view, TextArena&>;
  VectorWriter<Cell> out(rows.size());
  if (std::is_same_v<Cell, std::string_view>) out.keep(bytes);
  Cell* const cells = out.cells();
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (std::string_view field; take_field(rows[row], field)) {
      cells[row] = decode(field, out.arena());
    } else {
      out.set_null(row);
    }
  }
  return out.finish();
}

Vector take_term(std::span<std::string_view> rows, const Backing& bytes, const PostgresTerm& term) {
  std::vector<std::uint32_t> lengths;
  for (SqlType type = term.type; type.is(Id::array); type = type.element()) lengths.push_back(0);
  return with_decoder(innermost_element(term.type), term.is_uuid, [&](const auto& decode) {
    if (lengths.empty()) return take_column(rows, bytes, decode);
    return take_column(rows, bytes, [&](std::string_view field, TextArena& arena) {
      arena.clear();
      return array_of(field, lengths, decode, arena);
    });
  });
}

}  // namespace

PostgresRows::PostgresRows(PostgresConnection& connection, const PostgresSelect& select, const std::string& title)
    : connection_(connection), terms_(select.terms), title_(title) {
  connection.send(formatted("COPY ({}) TO STDOUT (FORMAT binary)", select.text()));
}

std::vector<std::size_t> PostgresRows::receive(std::string& bytes) {
  std::vector<std::size_t> starts;
  starts.reserve(default_batch_rows);
  if (!has_begun_) connection_.next_result();
  while (!has_ended_ && starts.size() < default_batch_rows && bytes.size() < most_batch_bytes) {
    // The protocol has a message for each row.
    std::string_view message = connection_.read_copy().value_or("");
    if (!std::exchange(has_begun_, true)) {
      if (!message.starts_with(binary_copy_header)) throw Garbled();
      message.remove_prefix(binary_copy_header.size());
      if (message.empty()) continue;
    }
    if (message == binary_copy_trailer) {
      if (connection_.read_copy()) throw Garbled();
      has_ended_ = true;
    } else {
      if (take_number<std::uint16_t>(message) != terms_.size()) throw Garbled();
      starts.push_back(bytes.size());
      bytes += message;
    }
  }
  return starts;
}

std::optional<Batch> PostgresRows::next() {
  Batch batch;
  try {
    const auto bytes = std::make_shared<std::string>();
    bytes->reserve(usual_bytes_ + usual_bytes_ / 8);
    const std::vector<std::size_t> starts = receive(*bytes);
    if (starts.empty()) return std::nullopt;
    usual_bytes_ = std::min(bytes->size(), most_batch_bytes);
    batch.rows = starts.size();
    std::vector<std::string_view> rows(batch.rows);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      rows[row] = {bytes->data() + starts[row],
                   bytes->data() + (row + 1 < batch.rows ? starts[row + 1] : bytes->size())};
    }
    for (const PostgresTerm& term : terms_) batch.columns.push_back(take_term(rows, bytes, term));
    return batch;
  } catch (const Garbled&) {
    throw Error(Code::io, "the rows of {} are cut short or garbled", title_);
  } catch (const Misfit& misfit) {
    const PostgresTerm& term = terms_[batch.columns.size()];
    throw Error(Code::data, "the column {} of {} has {}, which {} cannot hold", shown(term.name), title_, misfit.what,
                term.type.name())
        .hint("the option as_text reads a column as its text, and the option schema gives it another type");
  }
}

}  // namespace galley

#include "exec/sort_words.h"

#include <bit>
#include <limits>

namespace galley {
namespace {

constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

/// A word of a text has so many of its bytes. The last byte tells how many there are, or that more follow.
constexpr std::size_t word_bytes = 7;
constexpr std::uint8_t text_goes_on = word_bytes + 2;

std::uint64_t ordinal(std::int64_t value) { return static_cast<std::uint64_t>(value) ^ top_bit; }

std::uint64_t ordinal(double value) {
  if (std::isnan(value)) return ordinal(std::numeric_limits<double>::infinity()) + 1;
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);
  return bits & top_bit ? ~bits : bits | top_bit;
}

/// The first bytes of a text at the top of a word, and zeros for those that it lacks.
std::uint64_t leading_bytes(const char* text, std::size_t size) {
  const auto load = [text]<class Word>(std::size_t at, Word word) -> std::uint64_t {
    std::memcpy(&word, text + at, sizeof word);
    return std::byteswap(word);
  };
  static_assert(std::endian::native == std::endian::little);
  if (size >= 8) return load(0, std::uint64_t{});
  if (size >= 4) return load(0, std::uint32_t{}) << 32 | load(size - 4, std::uint32_t{}) << (64 - 8 * size);
  if (size == 0) return 0;
  const auto byte = [&](std::size_t at) { return load(at, std::uint8_t{}) << (56 - 8 * at); };
  return byte(0) | byte(size / 2) | byte(size - 1);
}

std::size_t longest_text(const Vector& texts) {
  std::size_t longest = 0;
  for (const std::string_view text : std::span(texts.cells<std::string_view>(), texts.size())) {
    longest = std::max(longest, text.size());
    if (longest > word_bytes) break;
  }
  return longest;
}

void append_comparable(std::string& out, const Value& value) {
  const auto append_word = [&](std::uint64_t word) {
    out.append_range(std::bit_cast<std::array<char, 8>>(std::byteswap(word)));
  };
  // A zero is left for the end of an array.
  out += static_cast<char>(std::to_underlying(value.tag()) + 1);
  if (value.is_string()) {
    for (const char byte : value.as_string()) {
      out += byte;
      if (byte == 0) out += '\1';
    }
    out.append(2, '\0');
  } else if (value.is_array()) {
    for (const Value& item : value.items()) append_comparable(out, item);
    out += '\0';
  } else if (value.is_object()) {
    // Records have no order, but an exchange must send equal ones the same way.
    append_word(static_cast<std::uint32_t>(java_hash(value)));
  } else if (!value.is_null()) {
    append_word(value.tag() == Value::Tag::float64 ? ordinal(value.as_double()) : ordinal(value.as_long()));
  }
}

}  // namespace

Vector comparable_bytes(const Vector& values) {
  VectorWriter<std::string_view> out(values.size());
  std::string bytes;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (values.is_null(row)) {
      out.set_null(row);
    } else {
      bytes.clear();
      append_comparable(bytes, values.borrow(row));
      out[row] = out.arena().copy(bytes);
    }
  }
  return out.finish();
}

SortWords::SortWords(const Batch& rows, const RowOrder& order, const ForEach& for_each) {
  std::vector<std::vector<Level>> by_key(order.keys.size());
  for_each(by_key.size(), [&](std::size_t index) {
    const RowOrder::Key& key = order.keys[index];
    const Vector& column = rows.columns[key.place];
    const bool is_boxed = column.kind() == Kind::any || column.kind() == Kind::number;
    by_key[index] = levels_of(is_boxed ? comparable_bytes(column) : column, key);
  });
  for (std::vector<Level>& levels : by_key) {
    for (Level& level : levels) {
      if (level.bits > 0 && !levels_.empty() && levels_.back().bits > 0 && levels_.back().bits + level.bits <= 64) {
        levels_.back().fields.append_range(level.fields);
        levels_.back().bits += level.bits;
      } else {
        levels_.push_back(std::move(level));
      }
    }
  }
}

std::vector<SortWords::Level> SortWords::levels_of(const Vector& column, const RowOrder::Key& key) {
  if (column.kind() == Kind::string && longest_text(column) > word_bytes) return {{.text = column, .key = key}};
  std::vector<Level> levels;
  const auto add = [&](const Vector& cells, Part part, bool descending) {
    const Field field = measured({cells, part, descending});
    if (field.bits > 0) levels.push_back({.fields = {field}, .bits = field.bits});
  };
  if (column.validity()) add(column, Part::validity, !key.nulls_first);
  if (column.kind() == Kind::int128) add(column, Part::high_half, key.descending);
  add(column, Part::whole, key.descending);
  return levels;
}

/// Calls `visitor` with a function from a row to a number that ascends as the field's part of the cell does.
void SortWords::visit_ordinals(const Field& field, auto&& visitor) {
  if (field.part == Part::validity) {
    return visitor([valid = field.column.validity()](std::size_t row) -> std::uint64_t { return valid[row]; });
  }
  visit_sql_kind(field.column.kind(), [&]<class Cell>() {
    const Cell* const cells = field.column.cells<Cell>();
    if constexpr (std::is_same_v<Cell, Int128>) {
      // Split so that the high half is the same for all that fit a Long, whatever their sign.
      const int shift = field.part == Part::high_half ? 64 : 0;
      const Int128 bias = (field.part == Part::high_half ? Int128{1} << 127 : 0) + top_bit;
      visitor([=](std::size_t row) {
        return static_cast<std::uint64_t>((static_cast<__uint128_t>(cells[row]) + static_cast<__uint128_t>(bias)) >>
                                          shift);
      });
    } else if constexpr (std::is_same_v<Cell, std::string_view>) {
      const std::size_t longest = field.longest_text;
      visitor([=](std::size_t row) {
        return leading_bytes(cells[row].data(), cells[row].size()) >> (61 - 8 * longest) | cells[row].size();
      });
    } else if constexpr (std::is_same_v<Cell, double>) {
      visitor([=](std::size_t row) { return ordinal(cells[row]); });
    } else if constexpr (std::is_integral_v<Cell>) {
      visitor([=](std::size_t row) { return ordinal(std::int64_t{cells[row]}); });
    }
  });
}

SortWords::Field SortWords::measured(Field field) {
  if (field.column.kind() == Kind::string) field.longest_text = longest_text(field.column);
  visit_ordinals(field, [&](auto ordinal_of) {
    std::uint64_t least = ~std::uint64_t{0};
    std::uint64_t greatest = 0;
    for (std::size_t row = 0; row < field.column.size(); ++row) {
      const std::uint64_t number = ordinal_of(row);
      least = std::min(least, number);
      greatest = std::max(greatest, number);
    }
    field.base = field.descending ? ~greatest : least;
    field.bits = std::bit_width(greatest - least);
  });
  return field;
}

void SortWords::fill(std::span<Entry> entries, Depth depth) const {
  const Level& level = levels_[depth.level];
  if (level.fields.empty()) return fill_text(entries, level, depth.offset);
  for (Entry& entry : entries) entry.word = 0;
  int shift = level.bits;
  for (const Field& field : level.fields) {
    shift -= field.bits;
    visit_ordinals(field,
                   [entries, shift, base = field.base, flip = -std::uint64_t{field.descending}](auto ordinal_of) {
                     for (Entry& entry : entries) entry.word |= ((ordinal_of(entry.row) ^ flip) - base) << shift;
                   });
  }
}

void SortWords::fill_text(std::span<Entry> entries, const Level& level, std::size_t offset) {
  constexpr std::size_t lookahead = 8;
  const KeyCells<std::string_view> texts(level.text);
  const std::uint64_t flip = -std::uint64_t{level.key.descending};
  const std::uint64_t null = -std::uint64_t{!level.key.nulls_first};
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i + 2 * lookahead < entries.size()) {
      __builtin_prefetch(&texts.cells[entries[i + 2 * lookahead].row]);
      __builtin_prefetch(texts.cells[entries[i + lookahead].row].data() + offset);
    }
    const std::string_view text = texts.cells[entries[i].row];
    const std::size_t size = text.size() - offset;
    const std::uint64_t word = (leading_bytes(text.data() + offset, size) & ~std::uint64_t{0xff}) |
                               std::min<std::size_t>(size + 1, text_goes_on);
    entries[i].word = texts.is_null(entries[i].row) ? null : word ^ flip;
  }
}

std::optional<SortWords::Depth> SortWords::after(Depth depth, std::uint64_t word) const {
  const Level& level = levels_[depth.level];
  if (level.fields.empty() && static_cast<std::uint8_t>(level.key.descending ? ~word : word) == text_goes_on) {
    return Depth{depth.level, depth.offset + std::uint32_t{word_bytes}};
  }
  return depth.level + 1 < levels_.size() ? std::optional(Depth{depth.level + 1}) : std::nullopt;
}

}  // namespace galley

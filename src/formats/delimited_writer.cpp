#include "formats/delimited_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/delimited_writer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace galley::HWY_NAMESPACE {
namespace {

std::size_t count_special_bytes(const char* text, std::size_t size, std::uint8_t delimiter) {
  namespace simd = hwy::HWY_NAMESPACE;
  const simd::ScalableTag<std::uint8_t> tag;
  const auto* const bytes = reinterpret_cast<const std::uint8_t*>(text);
  const std::size_t lanes = simd::Lanes(tag);
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < size; offset += lanes) {
    const std::size_t left = size - offset;
    const auto block =
        HWY_LIKELY(left >= lanes) ? simd::LoadU(tag, bytes + offset) : simd::LoadN(tag, bytes + offset, left);
    const auto breaks = simd::Or(simd::Eq(block, simd::Set(tag, '\n')), simd::Eq(block, simd::Set(tag, '\r')));
    const auto marks = simd::Or(simd::Eq(block, simd::Set(tag, '"')), simd::Eq(block, simd::Set(tag, delimiter)));
    // 0xED and 0xEF differ in one bit.
    const auto leads = simd::Eq(simd::Or(block, simd::Set(tag, 0x02)), simd::Set(tag, 0xEF));
    const auto special = simd::Or(simd::Or(breaks, marks), leads);
    count += simd::CountTrue(tag, HWY_LIKELY(left >= lanes) ? special : simd::And(special, simd::FirstN(tag, left)));
  }
  return count;
}

}  // namespace
}  // namespace galley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace galley {
namespace {

HWY_EXPORT(count_special_bytes);

/// A text of 4 to 16 bytes, as four words that overlap as far as they must. Most fields are that short, and their
/// lengths vary too much for a branch on them to be predicted.
class ShortText {
 public:
  using Words [[gnu::vector_size(16)]] = std::uint32_t;

  static bool fits(std::string_view text) { return text.size() >= 4 && text.size() <= 16; }

  explicit ShortText(std::string_view text) : text_(text), step_(text.size() / 8 * 4), last_(text.size() - 4) {}

  Words words() const { return Words{word_at(0), word_at(step_), word_at(last_ - step_), word_at(last_)}; }

  char* copy_to(char* out) const {
    for (const std::size_t offset : {0UZ, step_, last_ - step_, last_}) std::memcpy(out + offset, &text_[offset], 4);
    return out + text_.size();
  }

 private:
  std::uint32_t word_at(std::size_t offset) const {
    std::uint32_t word = 0;
    std::memcpy(&word, &text_[offset], sizeof word);
    return word;
  }

  std::string_view text_;
  std::size_t step_;
  std::size_t last_;
};

[[gnu::always_inline]] inline char* copy_field(char* out, std::string_view field) {
  return ShortText::fits(field) ? ShortText(field).copy_to(out) : copy_text(out, field);
}

/// The bytes that may call for more than a copy: a quote, CR, LF, and the first of the delimiter, of half a surrogate
/// pair (0xED) and of U+FEFF (0xEF).
class SpecialBytes {
 public:
  explicit SpecialBytes(std::string_view delimiter) : delimiter_(delimiter[0]) {}

  std::size_t count(std::string_view text) const {
    return HWY_DYNAMIC_DISPATCH(count_special_bytes)(text.data(), text.size(), delimiter_);
  }

  bool any_in(std::string_view text) const {
    if (ShortText::fits(text)) return any_in(std::bit_cast<Bytes>(ShortText(text).words()));
    if (text.size() > sizeof(Bytes)) return count(text) > 0;
    if (text.empty()) return false;
    const auto word =
        std::bit_cast<std::uint32_t>(std::array{text[0], text[text.size() / 2], text.back(), text.back()});
    return any_in(std::bit_cast<Bytes>(ShortText::Words{word, word, word, word}));
  }

 private:
  using Bytes [[gnu::vector_size(16)]] = std::uint8_t;

  bool any_in(Bytes bytes) const {
    const auto special =
        (bytes == '"') | (bytes == '\r') | (bytes == '\n') | (bytes == delimiter_) | ((bytes | 2) == 0xEF);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(special);
    return (low | high) != 0;
  }

  std::uint8_t delimiter_;
};

/// A delimiter is stored as the longest character would be, which costs less than a copy of its true length.
constexpr std::size_t delimiter_room = 4;

/// Korean letters begin with 0xED too, so the second byte decides.
bool holds_surrogate(std::string_view text) {
  for (auto at = text.find('\xED'); at != std::string_view::npos; at = text.find('\xED', at + 1)) {
    if (at + 1 < text.size() && static_cast<unsigned char>(text[at + 1]) >= 0xA0) return true;
  }
  return false;
}

/// Makes the text well-formed, which never lengthens it, and returns its new end.
char* mend(char* begin, char* end) {
  return holds_surrogate({begin, end}) ? copy_text(begin, well_formed({begin, end})) : end;
}

bool needs_quotes(std::string_view field, std::string_view delimiter) {
  for (std::size_t at = 0; at < field.size(); ++at) {
    const char c = field[at];
    if (c == '"' || c == '\n' || c == '\r') return true;
    if (c == delimiter[0] && (delimiter.size() == 1 || field.substr(at).starts_with(delimiter))) return true;
  }
  return false;
}

/// Needs room for twice the field and two more bytes.
char* write_quoted(char* out, std::string_view field) {
  *out++ = '"';
  for (const char c : field) {
    out[0] = c;
    out[1] = '"';
    out += c == '"' ? 2 : 1;
  }
  *out++ = '"';
  return out;
}

[[gnu::noinline]] char* write_special_field(char* out, std::string_view field, std::string_view delimiter,
                                            bool is_first) {
  if (holds_surrogate(field)) return write_special_field(out, well_formed(field), delimiter, is_first);
  // At the start of a file, a reader would drop U+FEFF as a byte order mark.
  const bool quoted = needs_quotes(field, delimiter) || (is_first && field.starts_with(byte_order_mark));
  return quoted ? write_quoted(out, field) : copy_text(out, field);
}

/// Boxed values as their texts, NULL being empty.
Vector texts_of(const Vector& values) {
  VectorWriter<std::string_view> texts(values.size());
  std::string scratch;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const Value& value = values.cells<Value>()[row];
    if (value.is_null() || value.is_string()) {
      texts[row] = value.is_null() ? std::string_view() : value.as_string();
      continue;
    }
    scratch.clear();
    try {
      append_text(scratch, value);
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
    texts[row] = texts.arena().copy(scratch);
  }
  return texts.finish();
}

struct Column {
  Kind kind;
  const void* cells;
  const bool* validity;

  template <class Cell>
  Cell at(std::size_t row) const {
    return static_cast<const Cell*>(cells)[row];
  }

  /// For a column that is not of Strings. `out` has `number_text_room` bytes.
  char* write_scalar(char* out, std::size_t row) const {
    if (validity && !validity[row]) return out;
    switch (kind) {
      case Kind::boolean:
        return copy_text(out, at<bool>(row) ? "true" : "false");
      case Kind::int32:
        return write_number(out, at<std::int32_t>(row));
      case Kind::int64:
        return write_number(out, at<std::int64_t>(row));
      case Kind::float64:
        return write_number(out, at<double>(row));
      default:
        return write_number(out, at<Number>(row));
    }
  }
};

/// A batch, ready to be written row by row.
class Lines {
 public:
  Lines(const Batch& batch, std::string_view delimiter) : rows_(batch.rows), delimiter_(delimiter) {
    columns_.reserve(batch.columns.size());
    for (const Vector& given : batch.columns) {
      const Vector& vector = given.kind() == Kind::any ? converted_.emplace_back(texts_of(given)) : given;
      columns_.push_back({vector.kind(), vector.cells<void>(), vector.validity()});
      if (vector.kind() == Kind::string) {
        for (const std::string_view text : std::span(vector.cells<std::string_view>(), rows_))
          field_bytes_ += text.size();
      } else {
        field_bytes_ += rows_ * number_text_room;
      }
    }
  }

  /// Delimiters and line ends.
  std::size_t separators() const { return rows_ * std::max(columns_.size(), 1UZ); }

  std::size_t bare_room() const {
    return field_bytes_ + separators() * std::max(delimiter_.size(), 1UZ) + delimiter_room;
  }
  std::size_t careful_room() const { return bare_room() + field_bytes_ + 2 * separators(); }

  /// Whether a row of empty fields would be a line of spaces, which a reader skips.
  bool can_look_blank() const { return delimiter_ == " " && columns_.size() > 1; }

  /// As if no field needed quotes.
  char* write_bare(char* out) const {
    const auto leave = [](char*, char* end) { return end; };
    if (std::ranges::all_of(columns_, [](const Column& column) { return column.kind == Kind::string; })) {
      return write_rows(out, leave, [](char* at, const Column& column, std::size_t row) {
        return copy_field(at, column.at<std::string_view>(row));
      });
    }
    return write_rows(out, leave, [](char* at, const Column& column, std::size_t row) {
      return column.kind == Kind::string ? copy_field(at, column.at<std::string_view>(row))
                                         : column.write_scalar(at, row);
    });
  }

  char* write_carefully(char* out) const {
    const SpecialBytes special(delimiter_);
    const std::ptrdiff_t blank_length = can_look_blank() ? std::ssize(columns_) - 1 : -1;
    const auto mark_if_blank = [blank_length](char* begin, char* end) {
      return end - begin == blank_length ? std::fill_n(write_quoted(begin, ""), blank_length, ' ') : end;
    };
    return write_rows(out, mark_if_blank, [&](char* at, const Column& column, std::size_t row) {
      std::array<char, number_text_room> room;
      const std::string_view field = column.kind == Kind::string
                                         ? column.at<std::string_view>(row)
                                         : std::string_view(room.data(), column.write_scalar(room.data(), row));
      if (!special.any_in(field)) return copy_field(at, field);
      return write_special_field(at, field, delimiter_, &column == columns_.data());
    });
  }

 private:
  /// `revise_line(begin, end)` and `write_field(at, column, row)` return where their text ends.
  char* write_rows(char* out, auto revise_line, auto write_field) const {
    // Locals, as the compiler must assume that a store through `out` changes any member.
    const std::span columns(columns_);
    const std::size_t rows = rows_;
    const std::size_t delimiter_size = delimiter_.size();
    const std::size_t final_delimiter_size = columns.empty() ? 0 : delimiter_size;
    std::array<char, delimiter_room> delimiter{};
    delimiter_.copy(delimiter.data(), delimiter.size());
    for (std::size_t row = 0; row < rows; ++row) {
      char* const line = out;
      for (const Column& column : columns) {
        out = write_field(out, column, row);
        std::memcpy(out, delimiter.data(), delimiter.size());
        out += delimiter_size;
      }
      out = revise_line(line, out - final_delimiter_size);
      *out++ = '\n';
    }
    return out;
  }

  std::size_t rows_;
  std::string_view delimiter_;
  std::vector<Vector> converted_;
  std::vector<Column> columns_;
  /// At most, without quotes.
  std::size_t field_bytes_ = 0;
};

}  // namespace

std::string delimiter_of(std::string_view option) {
  if (option.empty()) throw Error(Code::script, "@delimiter must not be empty");
  std::size_t length = 0;
  next_code_point(option, length);
  return well_formed(option.substr(0, length));
}

void append_field(std::string& out, std::string_view field, std::string_view delimiter) {
  if (!needs_quotes(field, delimiter)) {
    out += field;
    return;
  }
  const std::size_t start = out.size();
  out.resize_and_overwrite(start + 2 * field.size() + 2,
                           [&](char* data, std::size_t) { return write_quoted(data + start, field) - data; });
}

void DelimitedWriter::add(const Batch& batch) {
  const Lines lines(batch, delimiter_);
  char* end = nullptr;
  if (delimiter_.empty()) {
    char* const begin = room_for(lines.bare_room());
    end = mend(begin, lines.write_bare(begin));
  } else if (!careful_ && !lines.can_look_blank()) {
    // Each separator has exactly one special byte, so any further one comes from a field.
    char* const begin = room_for(lines.bare_room());
    end = lines.write_bare(begin);
    careful_ = SpecialBytes(delimiter_).count({begin, end}) != lines.separators();
  }
  if (careful_ || !end) end = lines.write_carefully(room_for(lines.careful_room()));
  size_ = end - buffer_.get();
}

void DelimitedWriter::clear() {
  buffer_.reset();
  size_ = capacity_ = 0;
}

char* DelimitedWriter::room_for(std::size_t bytes) {
  if (capacity_ - size_ < bytes) {
    const std::size_t capacity = std::max(size_ + bytes, 2 * capacity_);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity);
    copy_text(larger.get(), text());
    buffer_ = std::move(larger);
    capacity_ = capacity;
  }
  return buffer_.get() + size_;
}

}  // namespace galley

#endif  // HWY_ONCE

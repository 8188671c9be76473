#include "formats/json_block.h"

#include <algorithm>

#include "base/unicode.h"
#include "formats/csv_index.h"

namespace galley {
namespace {

/// The size of the value that `text` begins with: 0 if it is not valid, and `npos` if more text may complete it.
std::size_t end_of_element(std::string_view text) {
  // A word or an escape that is cut off fails at its start.
  constexpr std::size_t longest_token = 12;
  TextArena arena;
  JsonCursor cursor(text, arena);
  try {
    return cursor.take_value().size();
  } catch (const Error&) {
    return text.size() - cursor.offset() < longest_token ? npos : 0;
  }
}

class ObjectFinder {
 public:
  ObjectFinder(const CsvText& text, JsonObjects where, bool sets_aside)
      : text_(text),
        bytes_(text.bytes),
        where_(where),
        in_array_(where != JsonObjects::in_sequence),
        sets_aside_(sets_aside) {}

  CsvBlock parse(std::size_t limit) && {
    while (block_.size < std::min(limit, bytes_.size()) && take_record()) {
    }
    VectorWriter<std::string_view> texts(objects_.size());
    VectorWriter<Origin> origins(objects_.size());
    for (std::size_t row = 0; row < objects_.size(); ++row) {
      texts[row] = objects_[row];
      origins[row] = {text_.input.get(), text_.offset + (objects_[row].data() - bytes_.data())};
    }
    texts.keep(text_.backing);
    origins.keep(text_.input);
    block_.batch = {.rows = objects_.size(), .columns = {texts.finish()}, .origins = {origins.finish()}};
    return std::move(block_);
  }

 private:
  std::size_t past_blanks(std::size_t at) const {
    while (at < bytes_.size() && (in_array_ ? JsonCursor::is_blank(bytes_[at]) : is_between_json_texts(bytes_[at])))
      ++at;
    return at;
  }

  /// Takes an object with the comma after it, or the end of the array. False if it cannot. Where it ends must not
  /// depend on how much text there is beyond it, as the tasks of a cluster have to agree.
  bool take_record() {
    const std::size_t begin = past_blanks(block_.size);
    if (begin == bytes_.size()) {
      if (in_array_) return run_out(begin, "the array");
      return (text_.is_final || begin - block_.size > max_record_bytes) && take_until(begin);
    }
    if (in_array_ && bytes_[begin] == ']') {
      if (where_ == JsonObjects::in_inner_array) return false;
      const std::size_t after = past_blanks(begin + 1);
      if (after < bytes_.size())
        return refuse(after, {Code::data, "there is more after the array: {}", start_at(after)});
      return text_.is_final ? take_until(after) : run_out(begin, "the array");
    }
    const std::string_view rest = bytes_.substr(begin, max_record_bytes);
    const std::size_t size = rest[0] == '{'             ? end_of_json_object(rest)
                             : in_array_ && sets_aside_ ? end_of_element(rest)
                                                        : 0;
    if (size == 0) return refuse(begin, no_json_object_error(rest));
    if (size == npos) return run_out(begin, rest[0] == '{' ? "the object" : "the array");
    const std::string_view object = bytes_.substr(begin, size);
    const bool is_text = is_valid_utf8(object);
    if (!is_text && !sets_aside_) {
      const std::size_t invalid = begin + find_invalid_utf8(object);
      return refuse(invalid, invalid_utf8_error(bytes_[invalid]));
    }
    std::size_t end = begin + size;
    if (in_array_) {
      end = past_blanks(end);
      if (bytes_.substr(end).starts_with(',')) {
        ++end;
      } else if (end < bytes_.size() && bytes_[end] != ']') {
        return refuse(end, {Code::data, "this is not valid JSON: expected ',' or ']', found {}", start_at(end)});
      }
      if (past_blanks(end) == bytes_.size()) return run_out(begin, "the array");
    } else if (!text_.is_final && bytes_.size() - end < 2) {
      return false;
    }
    is_text ? objects_.push_back(object) : block_.bad_records.push_back(bad_record(text_.offset + begin, object, ""));
    // A split guesses that its first record begins a line.
    return take_until(end < bytes_.size() && is_line_break(bytes_[end]) ? past_line_end(bytes_, end) : end);
  }

  bool take_until(std::size_t end) {
    block_.size = end;
    return true;
  }

  bool run_out(std::size_t begin, std::string_view what) {
    if (bytes_.size() - block_.size > max_record_bytes) {
      return refuse(begin, {Code::data, "a record is longer than {} MiB, or is never closed", max_record_bytes >> 20});
    }
    return text_.is_final && refuse(begin, {Code::data, "the file ends before {} is closed", what});
  }

  bool refuse(std::size_t at, Error error) {
    block_.fault = {std::move(error), text_.offset + at};
    return false;
  }

  std::string start_at(std::size_t at) const { return shown(from_utf8_lossy(first_line(bytes_.substr(at, 200)))); }

  const CsvText& text_;
  std::string_view bytes_;
  JsonObjects where_;
  bool in_array_;
  bool sets_aside_;
  std::vector<std::string_view> objects_;
  CsvBlock block_;
};

}  // namespace

std::size_t end_of_json_object(std::string_view text) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\';
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return npos;
}

CsvBlock parse_json_block(const CsvText& text, std::size_t limit, JsonObjects where, bool sets_aside) {
  return ObjectFinder(text, where, sets_aside).parse(limit);
}

bool is_json_object(std::string_view text) try {
  TextArena arena;
  JsonCursor cursor(text, arena);
  return !cursor.at_end() && cursor.take_value().starts_with('{') && cursor.at_end();
} catch (const Error&) {
  return false;
}

Error no_json_object_error(std::string_view record) {
  return Error(Code::data, "expected a JSON object, found {}",
               shown(from_utf8_lossy(first_line(record.substr(0, 200)))))
      .hint("a file holds an object on each line or one array of objects, and no comments");
}

}  // namespace galley

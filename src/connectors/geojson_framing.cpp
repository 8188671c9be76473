#include "connectors/geojson_framing.h"

#include <algorithm>

#include "base/unicode.h"
#include "connectors/text_header.h"
#include "formats/geojson_reader.h"
#include "formats/json_block.h"

namespace galley {
namespace {

using Next = JsonCursor::Next;

/// A file that starts with a longer FeatureCollection must hold nothing else.
constexpr std::size_t most_looked_ahead = 1 << 20;

std::size_t leading_blanks(std::string_view text) {
  return std::ranges::find_if_not(text, is_between_json_texts) - text.begin();
}

/// Checks a FeatureCollection from which the features were cut out. A fault's offset is in `json`.
std::optional<CsvFault> check_collection(std::string_view json) {
  TextArena arena;
  JsonCursor cursor(json, arena);
  try {
    bool has_features = false;
    cursor.take_object([&](std::string_view key) {
      if (key == "crs") return take_crs(cursor);
      const std::string_view value = cursor.next() == Next::string ? cursor.take_string() : cursor.take_value();
      if (key == "type" && value != "FeatureCollection") {
        throw Error(Code::data, "this is not GeoJSON: expected a FeatureCollection, found the type {}", shown(value));
      }
      if (key == "features" && std::exchange(has_features, true)) {
        throw Error(Code::data, "a FeatureCollection has \"features\" twice");
      }
    });
    if (leading_blanks(json.substr(cursor.offset())) == json.size() - cursor.offset()) return std::nullopt;
    cursor.at_end();
    throw Error(Code::data, "there is more after the FeatureCollection").hint("give each large one a file of its own");
  } catch (const Error& error) {
    return CsvFault{error, cursor.offset()};
  }
}

/// The offset of the `[` of the first document's features, if it has any. The window grows as far as it must.
std::optional<std::size_t> find_features(TextWindow& window) {
  const CsvText& text = window.text();
  while (true) {
    TextArena arena;
    JsonCursor cursor(text.bytes, arena);
    try {
      if (!cursor.seek_member("features") || cursor.next() != Next::array) return std::nullopt;
      return cursor.offset();
    } catch (Error& error) {
      if (!text.is_final && text.bytes.size() <= max_record_bytes) {
        window.read_more(1);
        continue;
      }
      if (!text.is_final && cursor.at_end()) return std::nullopt;
      error.in(text.input->locate(text.offset + cursor.offset()));
      throw;
    }
  }
}

void skip_to_feature(TextWindow& window) {
  const CsvText& text = window.text();
  while (true) {
    window.move_to(text.offset + leading_blanks(text.bytes));
    if (!text.bytes.empty() || text.is_final) return;
    window.read_more(most_looked_ahead);
  }
}

bool has_second_document(TextWindow& window) {
  const CsvText& text = window.text();
  if (!text.is_final) window.read_more(most_looked_ahead);
  const std::size_t end = end_of_json_object(text.bytes);
  return end != std::string_view::npos && end + leading_blanks(text.bytes.substr(end)) < text.bytes.size();
}

}  // namespace

GeoJsonFraming start_geojson(TextWindow& window) {
  const CsvText& text = window.text();
  start_reading(window);
  skip_to_feature(window);
  if (window.is_exhausted()) return GeoJsonFraming::sequence;
  if (!text.bytes.starts_with('{')) {
    throw Error(Code::data, "this is not GeoJSON: expected a Feature or a FeatureCollection, found {}",
                shown(from_utf8_lossy(first_line(text.bytes.substr(0, 200)))))
        .in(text.input->locate(text.offset))
        .hint(text.bytes.substr(0, 4).contains('\0') ? "it looks like UTF-16, which the option encoding can name" : "");
  }
  const std::optional<std::size_t> features = find_features(window);
  if (!features || has_second_document(window)) return GeoJsonFraming::sequence;
  if (auto fault = check_collection(std::string(text.bytes.substr(0, *features)) + "[]}")) {
    throw fault->error.in(text.input->locate(text.offset + fault->offset));
  }
  window.move_to(text.offset + *features + 1);
  skip_to_feature(window);
  if (!window.is_exhausted()) return GeoJsonFraming::collection;
  throw Error(Code::data, "the file ends before the array is closed").in(text.input->locate(text.offset));
}

CsvBlock parse_geojson_block(const CsvText& text, std::size_t limit, GeoJsonFraming framing) {
  if (framing == GeoJsonFraming::sequence) return parse_json_block(text, limit, JsonObjects::in_sequence);
  const std::size_t bracket = leading_blanks(text.bytes);
  if (!text.bytes.substr(bracket).starts_with(']')) return parse_json_block(text, limit, JsonObjects::in_inner_array);

  // The collection's further members, a `crs` among them, are one last record without a row.
  if (!text.is_final && text.bytes.size() <= max_record_bytes) return {};
  constexpr std::string_view opening = R"({"features":[)";
  CsvBlock block{.fault = check_collection(std::string(opening).append(text.bytes.substr(bracket)))};
  if (block.fault) {
    block.fault->offset += text.offset + bracket - opening.size();
  } else if (text.is_final) {
    block.size = text.bytes.size();
  } else {
    block.fault = {{Code::limit, "more than {} MiB follow the features", max_record_bytes >> 20}, text.offset};
  }
  return block;
}

}  // namespace galley

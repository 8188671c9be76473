#include "data/value_text.h"

#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "data/spatial.h"
#include "data/wkt.h"

namespace galley {
namespace {

using Tag = Value::Tag;

void append_joined(std::string& out, const auto& range, std::string_view separator, auto append_one) {
  bool first = true;
  for (const auto& element : range) {
    if (!std::exchange(first, false)) out += separator;
    append_one(element);
    // Arrays that share their elements can spell out to far more than they hold.
    if (out.size() > max_text_bytes) throw Error(Code::limit, "a text is longer than {} bytes", max_text_bytes);
  }
}

class JsonPrinter {
 public:
  JsonPrinter(std::string& out, bool indented) : out_(out), indented_(indented) {}

  void print(const Value& value, int depth) {
    if (value.is_array()) return print_array(value.items(), deeper(depth));
    if (value.has_members() && !value.is_spatial()) return print_object(value.members(), deeper(depth));
    if (value.is_string()) return print_string(value.as_string());
    // JSON has no way to write NaN or an infinity as a number.
    if (value.is_object() || (value.tag() == Tag::float64 && !std::isfinite(value.as_double()))) {
      return print_string(text_of(value));
    }
    append_text(out_, value);
  }

 private:
  void print_string(std::string_view text) {
    append_json_escaped(out_ += '"', text);
    out_ += '"';
  }

  void print_array(const std::vector<Value>& items, int depth) {
    out_ += indented_ && !items.empty() ? "[ " : "[";
    append_joined(out_, items, indented_ ? ", " : ",", [&](const Value& item) { print(item, depth); });
    out_ += indented_ ? " ]" : "]";
  }

  void print_object(const Record& members, int depth) {
    out_ += '{';
    ++level_;
    append_joined(out_, members, ",", [&](const Record::Member& member) {
      new_line();
      print_string(member.name);
      out_ += indented_ ? " : " : ":";
      print(member.value, depth);
    });
    --level_;
    if (members.size() > 0) new_line();
    out_ += indented_ && members.size() == 0 ? " }" : "}";
  }

  void new_line() {
    if (indented_) (out_ += '\n').append(2 * level_, ' ');
  }

  std::string& out_;
  bool indented_;
  std::size_t level_ = 0;
};

void append_spatial(std::string& out, const Value& value, int depth) {
  if (value.tag() == Tag::point || value.tag() == Tag::polygon) {
    append_wkt(out += value.tag() == Tag::point ? "{PointEx=" : "{PolygonEx=", geometry_of(value), 16);
  } else {
    append_text(out += value.tag() == Tag::track ? "{SegmentedTrack=" : "{TrackSegment=", value.members().geometry,
                depth);
  }
  for (const auto& [name, member] : value.members()) append_text(out.append(", ").append(name) += '=', member, depth);
  out += '}';
}

}  // namespace

void append_text(std::string& out, const Value& value, int depth) {
  switch (value.tag()) {
    case Tag::null:
      out += "null";
      return;
    case Tag::boolean:
      out += value.as_bool() ? "true" : "false";
      return;
    case Tag::int32:
    case Tag::int64:
    case Tag::float64: {
      std::array<char, number_text_room> room;
      out.append(room.data(), write_number(room.data(), value.as_number()));
      return;
    }
    case Tag::string:
      out += value.as_string();
      return;
    case Tag::plain_text:
      out += value.plain_text();
      return;
    case Tag::structured:
      return JsonPrinter(out, true).print(value, depth);
    case Tag::array:
      append_joined(out += '[', value.items(), ", ", [&](const Value& item) { append_text(out, item, deeper(depth)); });
      out += ']';
      return;
    case Tag::point:
    case Tag::polygon:
    case Tag::segment:
    case Tag::track:
      return append_spatial(out, value, deeper(depth));
    case Tag::map:
    case Tag::columnar: {
      const bool map = value.tag() == Tag::map;
      append_joined(out += map ? '{' : '[', value.members(), ", ", [&](const Record::Member& member) {
        append_text(out.append(member.name).append(map ? "=" : ": "), member.value, deeper(depth));
      });
      out += map ? '}' : ']';
      return;
    }
  }
}

std::string text_of(const Value& value) {
  std::string text;
  append_text(text, value);
  return text;
}

void append_json(std::string& out, const Value& value) {
  const bool single = value.tag() == Tag::structured && value.members().size() == 1;
  const Value* const bare = single ? value.members().find("") : nullptr;
  JsonPrinter(out, false).print(bare ? *bare : value, 0);
}

void append_json_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const std::size_t place = special.find(c); place != std::string_view::npos) {
      (out += '\\') += "\"\\bfnrt"[place];
    } else {
      out += formatted("\\u{:04X}", static_cast<int>(c));
    }
  }
}

std::string json_string(std::string_view text) {
  std::string json = "\"";
  if (is_ascii(text)) {
    append_json_escaped(json, text);
    return json += '"';
  }
  const std::string repaired = from_utf8_lossy(text);
  for (std::size_t at = 0; at < repaired.size();) {
    const std::size_t begin = at;
    const char32_t c = next_code_point(repaired, at);
    if (c == 0x85 || c == 0x2028 || c == 0x2029) {
      json += formatted("\\u{:04x}", std::uint32_t{c});
    } else {
      append_json_escaped(json, std::string_view(repaired).substr(begin, at - begin));
    }
  }
  return json += '"';
}

std::string json_strings(std::span<const std::string> texts) {
  std::string json = "[";
  for (const std::string& text : texts) json.append(json.size() > 1 ? ", " : "").append(json_string(text));
  return json += ']';
}

bool truth(std::string_view text) { return equal_ignoring_case(text, "true"); }

bool truth(const Value& value) {
  if (value.is_string()) return truth(value.as_string());
  if (value.tag() == Tag::plain_text) return truth(std::string_view(value.plain_text()));
  return value.tag() == Tag::boolean && value.as_bool();
}

std::optional<Number> number_of(const Value& value) {
  if (value.is_number()) return value.as_number();
  if (value.is_string()) return parse_number(value.as_string());
  if (value.tag() == Tag::plain_text) return parse_number(value.plain_text());
  return std::nullopt;
}

Number required_number(const Value& value) {
  if (const auto number = number_of(value)) return *number;
  throw Error(Code::data, "{} is not a number", shown(value));
}

std::string shown(const Value& value) {
  if (value.is_null()) return "NULL";
  return value.is_number() ? text_of(value) : shown(std::string_view(text_of(value)));
}

}  // namespace galley

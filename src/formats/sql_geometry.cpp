#include "formats/sql_geometry.h"

#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "formats/sql_scanner.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Form = Geometry::Form;

void check(const Geometry& geometry) {
  for (const Positions& path : geometry.paths) {
    for (const Position position : path) checked(position);
    if (geometry.form == Form::line && path.size() < 2) throw Error(Code::data, "a line needs two positions");
    if (geometry.form == Form::polygon && (path.size() < 4 || path.front() != path.back())) {
      throw Error(Code::data, "a polygon's ring needs four positions, of which the last repeats the first");
    }
  }
  for (const Geometry& part : geometry.parts) check(part);
}

class WktParser {
 public:
  explicit WktParser(std::string_view text) : text_(text), scanner_{text} {}

  Geometry parse_all() {
    Geometry geometry = tagged(0);
    scanner_.take_blanks();
    if (!scanner_.at_end()) fail("the end");
    return geometry;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(Code::data, "{} is not WKT: expected {} at character {}", shown(text_), expected,
                text_.size() - scanner_.rest.size() + 1);
  }

  bool take(std::string_view word) {
    scanner_.take_blanks();
    return scanner_.take(word);
  }

  void expect(std::string_view sign) {
    if (!take(sign)) fail(formatted("'{}'", sign));
  }

  double number() {
    scanner_.take_blanks();
    SqlScanner ahead = scanner_;
    const auto number = parse_sql_double(ahead.take_while([](char c) { return c > ' ' && c != ',' && c != ')'; }));
    if (!number) fail("a number");
    scanner_ = ahead;
    return *number;
  }

  Position position() {
    const Position position{.longitude = number(), .latitude = number()};
    for (int further = 0; further < 2; ++further) {
      scanner_.take_blanks();
      if (!scanner_.at_end() && !scanner_.rest.starts_with(',') && !scanner_.rest.starts_with(')')) number();
    }
    return position;
  }

  void list(const auto& read_item) {
    expect("(");
    for (read_item(); take(",");) read_item();
    expect(")");
  }

  Positions path() {
    Positions positions;
    list([&] { positions.push_back(position()); });
    return positions;
  }

  Geometry tagged(int depth) {
    if (depth > max_geometry_depth) throw Error(Code::limit, "a geometry nests more than {} deep", max_geometry_depth);
    for (int code = 1; code <= std::to_underlying(Form::collection); ++code) {
      if (!take(form_name(static_cast<Form>(code)))) continue;
      take("Z");
      take("M");
      return content(static_cast<Form>(code), depth);
    }
    fail("POINT, LINESTRING, POLYGON or a collection");
  }

  Geometry part_of(Form form, int depth) {
    if (form == Form::collection) return tagged(depth);
    if (form != Form::multi_point) return content(form == Form::multi_line ? Form::line : Form::polygon, depth);
    if (take("EMPTY")) return {Form::point};
    return scanner_.rest.starts_with('(') ? content(Form::point, depth) : Geometry::point(position());
  }

  Geometry content(Form form, int depth) {
    Geometry geometry{form};
    if (take("EMPTY")) return geometry;
    if (geometry.has_parts()) {
      list([&] { geometry.parts.push_back(part_of(form, depth + 1)); });
    } else if (form == Form::polygon) {
      list([&] { geometry.paths.push_back(path()); });
    } else if (form == Form::line) {
      geometry.paths.push_back(path());
    } else {
      expect("(");
      geometry = Geometry::point(position());
      expect(")");
    }
    return geometry;
  }

  std::string_view text_;
  SqlScanner scanner_;
};

}  // namespace

void refuse_position(Position position) {
  throw Error(Code::data, "there is no position at longitude {}, latitude {}", number_text(position.longitude),
              number_text(position.latitude))
      .hint("in SQL the longitude comes first, and then the latitude, which is from -90 to 90");
}

std::string checked_wkb(const Geometry& geometry) {
  check(geometry);
  return wkb_of(geometry);
}

Geometry parse_wkt(std::string_view text) { return WktParser(text).parse_all(); }

}  // namespace galley

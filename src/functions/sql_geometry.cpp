#include "functions/sql_geometry.h"

#include <cmath>

#include "base/number.h"
#include "base/number_text.h"
#include "formats/geojson.h"
#include "formats/sql_geometry.h"
#include "functions/containment.h"
#include "functions/geodesy.h"
#include "functions/h3_cells.h"
#include "functions/operators.h"
#include "functions/sql_casts.h"
#include "functions/sql_library.h"
#include "spi/sql_scalar.h"

namespace galley {
namespace {

using enum SqlType::Id;
using Wkb = std::string_view;
constexpr auto degrees = double_precision;

/// Nothing for an empty point.
std::optional<Position> point_in(Wkb wkb, std::string_view need) {
  if (form_of(wkb) != Geometry::Form::point) {
    throw Error(Code::data, "{}, but this geometry is a {}", need, form_name(form_of(wkb)));
  }
  const Position position = position_in(wkb);
  return std::isnan(position.longitude) && std::isnan(position.latitude) ? std::nullopt : std::optional(position);
}

std::optional<Position> measured(Wkb wkb) {
  return point_in(wkb, "st_distance and st_dwithin measure between points").transform(checked);
}

std::optional<double> metres_apart(Wkb a, Wkb b) {
  const std::optional from = measured(a);
  const std::optional to = measured(b);
  return from && to ? std::optional(metres_between(*from, *to)) : std::nullopt;
}

std::string envelope(double west, double south, double east, double north) {
  checked({.longitude = west, .latitude = south});
  checked({.longitude = east, .latitude = north});
  if (south > north) {
    throw Error(Code::data, "an envelope's south, {}, is above its north, {}", number_text(south), number_text(north))
        .hint("the order is west, south, east, north");
  }
  if (west <= east) return wkb_of(rectangle({west, south, east, north}));
  // In one piece it is read the short way round, and the meridian itself is inside.
  if (west > 0 && east < 0) {
    Positions ring{{west, south}, {180, south},  {east, south}, {east, north},
                   {180, north},  {west, north}, {west, south}};
    if (crosses_antimeridian(ring, ring.size())) return wkb_of(Geometry::polygon({std::move(ring)}));
  }
  return wkb_of({.form = Geometry::Form::multi_polygon,
                 .parts = {rectangle({west, south, 180, north}), rectangle({-180, south, east, north})}});
}

std::string_view h3_text(Position position, std::int32_t level, TextArena& arena) {
  return cell_text(cell_at(level, checked(position)), arena);
}

Resolver coordinate(double Position::* member) {
  const auto read = [member](Wkb wkb) {
    return point_in(wkb, "st_x and st_y take a point").transform([&](Position position) { return position.*member; });
  };
  return one_of({signature({geometry}, degrees, read, Effect::may_fail)});
}

Resolver casting(SqlType from, SqlType to) { return one_of({{{from}, kernels::sql_cast(from, to)}}); }

void add_conversions(Registry& registry) {
  registry.add({{"st_geomfromtext"},
                "st_geomfromtext(text): the GEOMETRY that WKT spells.",
                {"st_geomfromtext('point(2 48.5)')", "POINT (2 48.5)"},
                casting(string, geometry)});
  registry.add({{"st_astext"},
                "st_astext(geometry): its WKT.",
                {"st_astext(st_point(2, 48.5))", "POINT (2 48.5)"},
                casting(geometry, string)});
  registry.add({{"st_geomfromwkb"},
                "st_geomfromwkb(bytes): the GEOMETRY that WKB holds.",
                {"st_geomfromwkb(X'0101000000000000000000F03F0000000000000040')", "POINT (1 2)"},
                casting(binary, geometry)});
  registry.add({{"st_asbinary"},
                "st_asbinary(geometry): its WKB, little-endian.",
                {"hex(st_asbinary(st_point(1, 2)))", "0101000000000000000000F03F0000000000000040"},
                casting(geometry, binary)});
  registry.add({{"st_geomfromgeojson"},
                "st_geomfromgeojson(text): the GEOMETRY that a geometry object of GeoJSON spells.",
                {R"(st_geomfromgeojson('{"type":"Point","coordinates":[2,48.5]}'))", "POINT (2 48.5)"},
                one_of({signature(
                    {string}, geometry, [](std::string_view json) { return checked_wkb(read_geometry(json)); },
                    Effect::may_fail)})});
  const auto geojson = [](Wkb wkb) {
    std::string json;
    append_geojson(json, parse_wkb(wkb));
    return json;
  };
  registry.add({{"st_asgeojson"},
                "st_asgeojson(geometry): its geometry object of GeoJSON.",
                {"st_asgeojson(st_point(2, 48.5))", R"({"type":"Point","coordinates":[2.0,48.5]})"},
                one_of({signature({geometry}, string, geojson, Effect::may_fail)})});
}

void add_points(Registry& registry) {
  const auto point = [](double longitude, double latitude, TextArena& arena) {
    const Position position = checked({.longitude = longitude, .latitude = latitude});
    return wkb_of_point(position, arena);
  };
  registry.add({{"st_point"},
                "st_point(longitude, latitude): a point.",
                {"st_point(2.2945, 48.8584)", "POINT (2.2945 48.8584)"},
                one_of({signature({degrees, degrees}, geometry, point, Effect::may_fail)})});
  registry.add(
      {{"st_x"}, "st_x(point): its longitude.", {"st_x(st_point(2, 48.5))", "2.0"}, coordinate(&Position::longitude)});
  registry.add(
      {{"st_y"}, "st_y(point): its latitude.", {"st_y(st_point(2, 48.5))", "48.5"}, coordinate(&Position::latitude)});

  const auto cell_of_coordinates = [](double longitude, double latitude, std::int32_t level, TextArena& arena) {
    return h3_text({.longitude = longitude, .latitude = latitude}, level, arena);
  };
  const auto cell_of_point = [](Wkb wkb, std::int32_t level, TextArena& arena) {
    return point_in(wkb, "h3_cell takes a point").transform([&](Position at) { return h3_text(at, level, arena); });
  };
  const Resolver cell = one_of({signature({degrees, degrees, integer}, string, cell_of_coordinates, Effect::may_fail),
                                signature({geometry, integer}, string, cell_of_point, Effect::may_fail)});
  registry.add({{"h3_cell"},
                "h3_cell(longitude, latitude, level) or h3_cell(point, level): the H3 cell of a whole level from 0 to "
                "15 that holds the position, in hex.",
                {"h3_cell(2.2945, 48.8584, 9)", "891fb46741bffff"},
                [cell](SqlArguments arguments) -> std::optional<Signature> {
                  // Else the longitude of a call in TDL's order would be cut short to a level.
                  const SqlType level = arguments.empty() ? integer : arguments.back().type;
                  return level.is_numeric() && !level.is_integral() ? std::nullopt : cell(arguments);
                }});
}

void add_relations(Registry& registry) {
  registry.add(
      {{"st_makeenvelope"},
       "st_makeenvelope(west, south, east, north): a rectangle, across the 180th meridian if west > east.",
       {"st_makeenvelope(0, 1, 2, 3)", "POLYGON ((0 1, 2 1, 2 3, 0 3, 0 1))"},
       one_of({signature(
           {degrees, degrees, degrees, degrees}, geometry,
           [](double west, double south, double east, double north) { return envelope(west, south, east, north); },
           Effect::may_fail)})});
  registry.add({{"st_contains"},
                "st_contains(a, b): whether no point of b is outside a, and not all of b is on a's boundary.",
                {"st_contains(st_makeenvelope(0, 0, 4, 4), st_point(1, 2))", "true"},
                one_of({{{geometry, geometry}, kernels::exactly_contains()}})});
  registry.add({{"st_within"},
                "st_within(a, b): st_contains(b, a).",
                {"st_within(st_point(1, 2), st_makeenvelope(0, 0, 4, 4))", "true"},
                one_of({signature(
                    {geometry, geometry}, boolean, [](Wkb inner, Wkb outer) { return contains_geometry(outer, inner); },
                    Effect::may_fail)})});
  registry.add({{"st_distance"},
                "st_distance(point, point): the metres between them on the WGS 84 ellipsoid.",
                {"round(st_distance(st_point(0, 0), st_point(1, 0)))", "111319.0"},
                one_of({signature(
                    {geometry, geometry}, double_precision, [](Wkb a, Wkb b) { return metres_apart(a, b); },
                    Effect::may_fail)})});
  const auto is_within = [](Wkb a, Wkb b, double metres) {
    return metres_apart(a, b).transform([&](double distance) { return distance <= metres; });
  };
  registry.add({{"st_dwithin"},
                "st_dwithin(point, point, metres): whether st_distance is at most so many metres.",
                {"st_dwithin(st_point(0, 0), st_point(1, 0), 112000)", "true"},
                one_of({signature({geometry, geometry, double_precision}, boolean, is_within, Effect::may_fail)})});
}

}  // namespace

void add_sql_geometry(Registry& registry) {
  add_conversions(registry);
  add_points(registry);
  add_relations(registry);
}

namespace kernels {
namespace {

template <double Position::* member>
FunctionPtr measured_coordinate(const char* name) {
  const auto read = [](Wkb wkb) { return measured(wkb).transform([](Position at) { return at.*member; }); };
  return returning(scalar({.name = name, .effect = Effect::may_fail}, read), degrees);
}

template <double Position::* member>
FunctionPtr anchor_coordinate(const char* name) {
  return returning(scalar({.name = name}, [](Wkb wkb) { return anchor_of(wkb).*member; }), degrees);
}

// In SQL NaN is above every number.
template <bool is_strict>
FunctionPtr greatest_accepted(const char* name) {
  const auto greatest = [](double bound) {
    return std::isnan(bound) ? infinity : is_strict ? std::nextafter(bound, -infinity) : bound;
  };
  return returning(scalar({.name = name}, greatest), double_precision);
}

}  // namespace

const FunctionPtr& checked_latitude() {
  return once([] {
    const auto check = [](double x, double y) { return checked({.longitude = x, .latitude = y}).latitude; };
    return returning(scalar({.name = "checked_latitude", .effect = Effect::may_fail}, check), degrees);
  });
}

const FunctionPtr& measured_latitude() {
  return once([] { return measured_coordinate<&Position::latitude>("latitude"); });
}

const FunctionPtr& measured_longitude() {
  return once([] { return measured_coordinate<&Position::longitude>("longitude"); });
}

const FunctionPtr& is_point() {
  return once([] {
    return returning(scalar({.name = "is_point"}, [](Wkb wkb) { return form_of(wkb) == Geometry::Form::point; }),
                     boolean);
  });
}

const FunctionPtr& surroundings() {
  return once([] {
    return returning(scalar({.name = "surroundings"}, [](Wkb wkb) { return surroundings_of(wkb); }), geometry);
  });
}

const FunctionPtr& anchor_latitude() {
  return once([] { return anchor_coordinate<&Position::latitude>("anchor_latitude"); });
}

const FunctionPtr& anchor_longitude() {
  return once([] { return anchor_coordinate<&Position::longitude>("anchor_longitude"); });
}

const FunctionPtr& exactly_contains() {
  return once([] {
    return returning(scalar({.name = "exactly_contains", .effect = Effect::may_fail},
                            [](Wkb outer, Wkb inner) { return contains_geometry(outer, inner); }),
                     boolean);
  });
}

const FunctionPtr& greatest_below() {
  return once([] { return greatest_accepted<true>("greatest_below"); });
}

const FunctionPtr& greatest_up_to() {
  return once([] { return greatest_accepted<false>("greatest_up_to"); });
}

}  // namespace kernels
}  // namespace galley

#include "formats/gpx.h"

#include <cmath>
#include <ranges>

#include "base/calendar.h"
#include "base/error.h"
#include "base/number_text.h"
#include "formats/sql_scanner.h"
#include "formats/xml.h"

namespace galley {
namespace {

bool is_in_range(Position position) { return std::abs(position.latitude) <= 90 && std::abs(position.longitude) <= 180; }

/// Reads the fields of a time, and notes whether all were as they should be.
struct TimeScanner : SqlScanner {
  std::int64_t field(std::size_t digits, std::int64_t least, std::int64_t greatest, char then = 0) {
    const std::int64_t number = take_number(digits, digits).value_or(-1);
    is_valid &= number >= least && number <= greatest && (then == 0 || take(then));
    return is_valid ? number : least;
  }

  bool is_valid = true;
};

std::optional<std::int64_t> parse_time(std::string_view text) {
  TimeScanner in{{trimmed(text)}};
  const std::int64_t year = in.field(4, 0, 9999, '-');
  const std::int64_t month = in.field(2, 1, 12, '-');
  std::int64_t seconds = days_of(year, month, in.field(2, 1, days_in_month(year, month), 'T')) * seconds_per_day;
  seconds += in.field(2, 0, 23, ':') * 3600;
  seconds += in.field(2, 0, 59, ':') * 60;
  seconds += in.field(2, 0, 59);
  const bool has_fraction = in.take('.');
  if (has_fraction && (in.at_end() || !is_digit(in.rest.front()))) return std::nullopt;
  const std::int64_t fraction = has_fraction ? in.take_microseconds() / 1000 : 0;
  if (const std::int64_t sign = in.take('+') ? 1 : in.take('-') ? -1 : 0) {
    seconds -= sign * in.field(2, 0, 18, ':') * 3600;
    seconds -= sign * in.field(2, 0, 59) * 60;
  } else {
    in.take('Z');
  }
  return in.is_valid && in.at_end() ? std::optional(seconds * 1000 + fraction) : std::nullopt;
}

void append_time(std::string& out, std::int64_t milliseconds) {
  const LocalTime time{floor_div(milliseconds, 1000)};
  const auto [year, month, day] = time.date();
  out +=
      formatted("{}{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}",
                year < 0      ? "-"
                : year > 9999 ? "+"
                              : "",
                std::abs(year), month, day, time.hour(), time.minute(), time.second(), floor_mod(milliseconds, 1000));
  out.erase(out.find_last_not_of('0') + 1);
  if (out.ends_with('.')) out.pop_back();
  out += 'Z';
}

auto children_named(pugi::xml_node parent, std::string_view name) {
  return std::ranges::subrange(parent.begin(), parent.end()) |
         std::views::filter([name](pugi::xml_node child) { return local_name(child) == name; });
}

std::optional<std::string> text_of_child(pugi::xml_node parent, std::string_view name) {
  // Not `front()`: a node lives in pugixml's iterator, and would end with that.
  for (const pugi::xml_node child : children_named(parent, name)) return text_within(child);
  return std::nullopt;
}

std::vector<GpxPoint> read_segment(pugi::xml_node segment) {
  std::vector<GpxPoint> points;
  for (const pugi::xml_node point : children_named(segment, "trkpt")) {
    const auto degrees = [&](const char* name) { return parse_double(decoded(point.attribute(name))).value_or(NAN); };
    const Position position{.longitude = degrees("lon"), .latitude = degrees("lat")};
    if (is_in_range(position)) points.push_back({position, text_of_child(point, "time").and_then(parse_time)});
  }
  return points;
}

void check_root(pugi::xml_node root) {
  if (local_name(root) != "gpx") throw Error(Code::data, "the root element is {}, not gpx", shown(root.name()));
  for (const char* name : {"version", "creator"}) {
    if (root.attribute(name).empty()) throw Error(Code::data, "the gpx element has no attribute {}", name);
  }
  if (const std::string version = decoded(root.attribute("version")); version != "1.0" && version != "1.1")
    throw Error(Code::data, "the version of GPX is {}, but only 1.0 and 1.1 can be read", shown(version));
}

}  // namespace

std::vector<GpxTrack> read_gpx(std::string_view text) {
  pugi::xml_document document;
  const pugi::xml_node root = parse_xml(text, document);
  check_root(root);
  std::vector<GpxTrack> tracks;
  for (const pugi::xml_node element : children_named(root, "trk")) {
    GpxTrack& track = tracks.emplace_back(text_of_child(element, "name"));
    for (const pugi::xml_node segment : children_named(element, "trkseg"))
      track.segments.push_back(read_segment(segment));
  }
  return tracks;
}

std::string gpx_of(const GpxTrack& track) {
  std::string out = R"(<?xml version="1.0" encoding="UTF-8"?>)"
                    R"(<gpx version="1.1" creator="DataCooker" xmlns="http://www.topografix.com/GPX/1/1"><trk>)";
  if (track.name) {
    append_xml_text(out += "<name>", *track.name);
    out += "</name>";
  }
  for (const std::vector<GpxPoint>& segment : track.segments) {
    out += "<trkseg>";
    for (const auto& [position, milliseconds] : segment) {
      const std::string latitude = number_text(position.latitude);
      const std::string longitude = number_text(position.longitude);
      if (!is_in_range(position)) {
        throw Error(Code::data, "GPX cannot hold the latitude {} with the longitude {}", latitude, longitude)
            .hint("a latitude is from -90 to 90, and a longitude from -180 to 180");
      }
      out += formatted(R"(<trkpt lat="{}" lon="{}">)", latitude, longitude);
      if (milliseconds) {
        append_time(out += "<time>", *milliseconds);
        out += "</time>";
      }
      out += "</trkpt>";
    }
    out += "</trkseg>";
  }
  out += "</trk></gpx>";
  return out;
}

}  // namespace galley

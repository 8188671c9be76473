// Counts, lengths, durations and headings of Tracks, their segments and their points.
#include <algorithm>
#include <cmath>

#include "data/recipes.h"
#include "functions/centroids.h"
#include "functions/geodesy.h"
#include "functions/operators.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/partitioning.h"
#include "operations/readings.h"
#include "operations/track_packing.h"
#include "operations/track_points.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;

struct Pinning {
  enum class Place { given, start, centroid };

  Place place;
  /// Whether each segment has a pin of its own, and its points' totals start anew.
  bool by_segment;
  std::string time_name;
};

struct Totals {
  std::int32_t points = 0;
  double radius = 0;
  double distance = 0;
  std::int64_t duration = 0;

  /// With those of what follows. The radius stays.
  Totals plus(const Totals& later) const {
    return {points + later.points, radius, distance + later.distance,
            static_cast<std::int64_t>(static_cast<std::uint64_t>(duration) + later.duration)};
  }

  /// An unknown distance makes the greatest unknown too.
  void reach(double metres) { radius = std::isnan(metres) ? metres : std::max(radius, metres); }
};

constexpr std::array total_names{"_points", "_radius", "_distance", "_duration"};
constexpr std::array azimuth_names{"_azi_from_next", "_azi_from_prev", "_azi_to_next", "_azi_to_prev"};

void put_totals(Record& attributes, const Totals& totals) {
  attributes.put("_points", Value(totals.points));
  attributes.put("_radius", Value(totals.radius));
  attributes.put("_distance", Value(totals.distance));
  attributes.put("_duration", Value(totals.duration));
}

Record copied_attributes(const Value& object, std::size_t more) {
  Record attributes;
  attributes.reserve(object.members().size() + more);
  attributes.put_all(object.members());
  return attributes;
}

/// Of segments without points, any will do.
Position pin_of(std::span<const Value> segments, Pinning::Place place) {
  if (place == Pinning::Place::centroid) return centre_of_segments(segments).value_or(Position());
  const auto first = std::ranges::find_if(segments, [](const Value& segment) { return !parts_of(segment).empty(); });
  return first == segments.end() ? Position() : spot_of(parts_of(*first).front()).position;
}

/// Goes along one track.
class Surveyor {
 public:
  Surveyor(const Pinning& pinning, Position pin) : pinning_(pinning), pin_(pin) {}

  /// A Track whose only attributes are its totals.
  Value measured_track(std::span<const Value> segments) {
    std::vector<Value> measured;
    measured.reserve(segments.size());
    for (const Value& segment : segments) measured.push_back(measured_segment(segment));
    Record attributes;
    put_totals(attributes, track_);
    return make_track(std::move(measured), std::move(attributes));
  }

 private:
  Value measured_segment(const Value& segment) {
    const Position pin = pinning_.by_segment ? pin_of({&segment, 1}, pinning_.place) : pin_;
    const double pins_apart = pin == pin_ ? 0 : metres_between(pin_, pin);
    const Totals before = pinning_.by_segment ? Totals() : track_;
    Totals own;
    std::vector<Value> points;
    points.reserve(parts_of(segment).size());
    for (const Value& point : parts_of(segment)) {
      const Position position = spot_of(point).position;
      Record attributes = copied_attributes(point, total_names.size() + azimuth_names.size());
      const auto course = points.empty() ? std::nullopt : std::optional(step(*(&point - 1), point, own));
      ++own.points;
      Totals running = before.plus(own);
      running.radius = metres_between(pin, position);
      own.reach(running.radius);
      // No detour is shorter, so most points need no second geodesic. The millimetre is for rounding.
      if (!(pins_apart + running.radius + 0.001 < track_.radius))
        track_.reach(pin == pin_ ? running.radius : metres_between(pin_, position));
      put_totals(attributes, running);
      if (course) {
        points.back().members().put("_azi_from_next", Value(course->leaving));
        points.back().members().put("_azi_to_next", Value(course->arriving));
        attributes.put("_azi_to_prev", Value(course->leaving));
        attributes.put("_azi_from_prev", Value(course->arriving));
      }
      points.push_back(with_attributes(point, std::move(attributes)));
    }
    track_ = track_.plus(own);
    Record attributes = copied_attributes(segment, total_names.size());
    put_totals(attributes, own);
    return make_segment(std::move(points), std::move(attributes));
  }

  Course step(const Value& from, const Value& to, Totals& totals) const {
    const Course course = course_between(spot_of(from).position, spot_of(to).position);
    const double start = time_of(from, pinning_.time_name).to_double();
    const double elapsed = time_of(to, pinning_.time_name).to_double() - start;
    totals.distance += course.metres;
    totals.duration = saturating_cast<std::int64_t>(static_cast<double>(totals.duration) + elapsed);
    return course;
  }

  const Pinning& pinning_;
  Position pin_;
  Totals track_;
};

/// Of (segments), and if the pin is given, its latitude and longitude.
FunctionPtr measure(const Pinning& pinning) {
  const auto made = scalar({.name = "track_stats", .effect = Effect::may_fail},
                           [pinning](const Value& track, std::span<const double> given) {
                             const std::span segments = elements_of(track);
                             const Position pin = given.empty() ? pin_of(segments, pinning.place)
                                                                : Position{.longitude = given[1], .latitude = given[0]};
                             return Surveyor(pinning, pin).measured_track(segments);
                           });
  return with_recipe(made, measure, pinning);
}

template <class Cell>
FunctionPtr total_reader(const std::string& name) {
  const auto read = [name](const Value& track) -> Cell { return unboxed<Cell>(*track.members().find(name)); };
  return with_recipe(scalar({.name = name}, read), total_reader<Cell>, name);
}

template <class Cell>
NamedExpr total(const char* name, const Column& measured) {
  return {name, call(total_reader<Cell>(name), {reference(measured)})};
}

/// Leaves each track once for every pin of its user, and gives the pin's latitude and longitude.
std::vector<ExprPtr> join_pins(Stream& tracks, Stream pins, const Call& call) {
  const ExprPtr own_id = checked_attribute(tracks, call.options.text("tracks_userid_prop"), call.span, *call.console);
  const ExprPtr pin_id = checked_attribute(pins, call.options.text("pins_userid_prop"), call.span, *call.console);
  const Kind kind = common_kind(own_id->type.kind, pin_id->type.kind);
  const Column user = tracks.define("user", widened(own_id, kind));
  const SpotExprs centroid = centroid_of(pins, call.span);
  const std::vector<Column> pin = pins.define(
      {{"user", widened(pin_id, kind)}, {"latitude", centroid.latitude}, {"longitude", centroid.longitude}});
  if (pin[1].type.nullable) pins.apply(op::Filter{is_not_null_value(reference(pin[1]))});

  std::vector<Column> columns = tracks.plan->columns;
  columns.append_range(pin);
  tracks.plan = make_node(op::Join{.keys = {{user.id, pin[0].id, op::Join::Key::Nulls::match}}, .keeps_order = true},
                          {tracks.plan, select(pins.plan, pin)}, std::move(columns));
  const Column key = std::exchange(tracks.key, user);
  place_by_key(tracks, std::max(tracks.partitions, pins.partitions));
  tracks.key = key;
  tracks.placed_by_key = false;
  tracks.group.reset();
  return {reference(pin[1]), reference(pin[2])};
}

std::vector<Stream> track_stats(Operation::Inputs inputs, const Call& call) {
  using enum Pinning::Place;
  const std::string mode = call.options.text("pinning_mode");
  const Pinning pinning{.place = mode.ends_with("STARTS")      ? start
                                 : mode.ends_with("CENTROIDS") ? centroid
                                                               : given,
                        .by_segment = mode.starts_with("SEGMENT"),
                        .time_name = call.options.text("tracks_ts_prop")};
  Stream tracks = std::move(inputs[0]).value();
  std::vector arguments{tracks.segments()};
  if (pinning.place == given) {
    if (!inputs[1]) {
      throw Error(Code::script, "trackStats needs the input pins, as @pinning_mode is INPUT_PINS")
          .at(call.span)
          .hint("add `, pins FROM name` to INPUT, or choose another mode, such as @pinning_mode=TRACK_STARTS");
    }
    arguments.append_range(join_pins(tracks, *std::move(inputs[1]), call));
  }
  const Column measured =
      tracks.define("measured", never_null(galley::call(measure(pinning), std::move(arguments), call.span)));
  static const FunctionPtr segments =
      scalar({.name = "segments"}, [](const Value& track) { return track.members().geometry; });
  tracks.set_geometry(RecordType::track, {galley::call(segments, {reference(measured)})});
  tracks.put_attributes({total<std::int32_t>("_points", measured), total<double>("_radius", measured),
                         total<double>("_distance", measured), total<std::int64_t>("_duration", measured)});
  tracks.declared.append_range(total_names);
  tracks.segment_declared.append_range(total_names);
  tracks.point_declared.append_range(azimuth_names);
  return {std::move(tracks)};
}

}  // namespace

void add_track_stats(Operations& operations) {
  using enum RecordType;
  add_all(operations,
          {{.name = "trackStats",
            .doc = "Adds `_points`, `_distance`, `_duration` and `_radius`, the greatest distance from a pin, to each "
                   "Track and segment. A point gets the totals so far, its own distance from the pin, and the azimuths "
                   "`_azi_from_next`, `_azi_to_next`, `_azi_to_prev` and `_azi_from_prev`.",
            .use = Operation::Use::call,
            .options = {{.name = "pinning_mode",
                         .takes = OptionSpec::Takes::choice,
                         .doc = "Where the pin is. In the SEGMENT modes each segment has its own, and the totals of "
                                "its points start anew.",
                         .fallback = Value("INPUT_PINS"),
                         .choices = {"INPUT_PINS", "TRACK_STARTS", "TRACK_CENTROIDS", "SEGMENT_STARTS",
                                     "SEGMENT_CENTROIDS"}},
                        {.name = "tracks_ts_prop",
                         .doc = "The point attribute that holds its time, a number.",
                         .fallback = Value(time_attribute)},
                        {.name = "tracks_userid_prop",
                         .doc = "The track attribute that must be the same value as a pin's.",
                         .fallback = Value(user_attribute)},
                        {.name = "pins_userid_prop",
                         .doc = "The pin attribute that must be the same value as a track's.",
                         .fallback = Value(user_attribute)}},
            .inputs = {{.name = "tracks", .doc = "The Tracks to measure.", .takes = {track}},
                       {.name = "pins",
                        .doc = "For INPUT_PINS: a track comes out once for the centroid of each pin with its user id.",
                        .takes = {point, polygon, track},
                        .is_optional = true}},
            .combine = track_stats}});
}

}  // namespace galley

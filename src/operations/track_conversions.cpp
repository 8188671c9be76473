// Between Tracks and columns, Points or GPX.
#include <algorithm>

#include "base/calendar.h"
#include "base/unicode.h"
#include "data/recipes.h"
#include "formats/gpx.h"
#include "functions/random_uuid.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/operation.h"
#include "operations/partitioning.h"
#include "operations/readings.h"
#include "operations/track_packing.h"
#include "operations/track_points.h"
#include "spi/row_maker.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;
using PointSource = PointLayout::Source;

FunctionPtr required_id(const std::string& column) {
  const auto required = [column](std::optional<std::string_view> id) {
    if (!id) throw Error(Code::data, "the column {} is NULL, but a track needs it as an id", column);
    return *id;
  };
  return with_recipe(scalar({.name = "required", .effect = Effect::may_fail}, required), required_id, column);
}

ExprPtr id_in(const Stream& stream, const std::string& column, const Span& span) {
  const ExprPtr text = as_text(stream.attribute(column, span));
  return text->type.nullable ? call(required_id(column), {text}, span) : text;
}

/// The columns from which tracks are gathered.
struct Signals {
  Column user, time, point;
  PointLayout layout;
};

Signals pack_signals(Stream& stream, const NameList& names, const Call& call) {
  std::unordered_map<std::string, PointSource> sources;
  const auto read = [&](const char* option, PointSource source, auto convert) {
    const std::string name = attribute_name(call, option);
    sources[name] = source;
    return stream.define(name, convert(stream, name, call.span));
  };
  Signals signals{.user = read("userid_column", PointSource::user, id_in)};
  std::vector<ExprPtr> values;
  signals.layout.has_segment_ids = call.options.has("trackid_column");
  if (signals.layout.has_segment_ids)
    values.push_back(widened(reference(read("trackid_column", PointSource::segment_id, id_in)), Kind::any));
  const Column latitude = read("lat_column", PointSource::latitude, number_in);
  const Column longitude = read("lon_column", PointSource::longitude, number_in);
  signals.time = read("ts_column", PointSource::time, number_in);
  sources[time_attribute] = PointSource::time;
  for (const std::string& name : names) {
    if (std::ranges::contains(signals.layout.attributes, name, &PointLayout::Attribute::name)) continue;
    const PointSource source = sources.try_emplace(name, PointSource::packed).first->second;
    signals.layout.attributes.push_back({name, source});
    if (source == PointSource::packed)
      values.push_back(widened(checked_attribute(stream, name, call.span, *call.console), Kind::any));
  }
  values.insert(values.begin(), {reference(signals.time), reference(latitude), reference(longitude)});
  signals.point = stream.define("point", galley::call(pack_point(), std::move(values), call.span));
  return signals;
}

void columnar_to_track(Stream& stream, const Call& call) {
  NameList names = call.lists.point.value_or(stream.declared);
  names.emplace_back(time_attribute);
  const Signals signals = pack_signals(stream, names, call);
  const Column points = new_column("points", gather_points()->result);
  const Column start = new_column("start", earliest_time()->result);
  stream.aggregate({signals.user},
                   {{points, gather_points(), {signals.point.id}}, {start, earliest_time(), {signals.time.id}}});
  stream.apply(op::Sort{{{start.id}}});
  const std::vector<Column> track =
      stream.generate(unpack_track(signals.layout), {reference(signals.user), reference(points)}, call.span);

  stream.key = track[0];
  stream.has_own_key = true;
  place_by_key(stream, stream.partitions);
  stream.group.reset();
  stream.set_attributes(RecordType::columnar, {{user_attribute, reference(stream.key)}});
  stream.set_geometry(RecordType::track, {reference(track[1])});
  stream.declared = stream.segment_declared = {user_attribute};
  if (signals.layout.has_segment_ids) stream.segment_declared.emplace_back(segment_attribute);
  stream.point_declared = std::move(names);
}

/// The attributes of `outer`, overlaid by those of `inner`.
Value overlaid(const Value& outer, const Value& inner) {
  Record attributes;
  attributes.reserve(outer.members().size() + inner.members().size());
  attributes.put_all(outer.members());
  attributes.put_all(inner.members());
  return Value::record(Value::Tag::columnar, std::move(attributes));
}

/// Of (the track's attributes, its segments).
void add_points(std::span<const Value> arguments, const AddRow& add) {
  for (const Value& segment : elements_of(arguments[1])) {
    std::array<Value, 5> row;
    row[3] = overlaid(arguments[0], segment);
    for (const Value& point : parts_of(segment)) {
      const auto [position, radius] = spot_of(point);
      row[0] = Value(position.latitude);
      row[1] = Value(position.longitude);
      row[2] = Value(radius);
      row[4] = point;
      add(row);
    }
  }
}

const TableFunctionPtr& points_of_track() {
  constexpr Type number{Kind::float64, false};
  constexpr Type record{Kind::any, false};
  static const TableFunctionPtr points = with_recipe(
      row_maker(
          "points_of_track",
          {{"latitude", number}, {"longitude", number}, {"radius", number}, {"inherited", record}, {"point", record}},
          add_points, 100),
      points_of_track);
  return points;
}

void track_to_point(Stream& stream, const Call& call) {
  static const FunctionPtr all = scalar(
      {.name = "overlaid"}, [](const Value& inherited, const Value& point) { return overlaid(inherited, point); });
  static const FunctionPtr one =
      scalar({.name = "own_or_inherited"}, [](const Value& inherited, const Value& point, std::string_view name) {
        const Value* found = point.members().find(name);
        if (!found) found = inherited.members().find(name);
        return found ? found->borrowed() : Value();
      });

  const std::vector<Column> made =
      stream.generate(points_of_track(), {stream.attribute_record(call.span), stream.segments()}, call.span);
  const ExprPtr inherited = reference(made[3]);
  const ExprPtr point = reference(made[4]);
  if (call.lists.point) {
    stream.declared = *call.lists.point;
    std::vector<NamedExpr> values;
    values.reserve(stream.declared.size());
    for (const std::string& name : stream.declared)
      values.push_back({name, galley::call(one, {inherited, point, constant(Value(std::string_view(name)))})});
    stream.set_attributes(RecordType::columnar, values);
  } else {
    stream.declared.append_range(stream.segment_declared);
    stream.declared.append_range(stream.point_declared);
    stream.set_attribute_record(RecordType::columnar, never_null(galley::call(all, {inherited, point})));
  }
  stream.set_geometry(RecordType::point, {reference(made[0]), reference(made[1]), reference(made[2])});
}

std::vector<GpxTrack> read_gpx_line(std::string_view line) {
  try {
    return read_gpx(line);
  } catch (Error& error) {
    if (trimmed(line).empty()) {
      error.hint(
          "each line must be a whole GPX document; leave blank ones out with SELECT * ... WHERE STR_TRIM(_value) != "
          "''");
    } else if (!line.contains("<gpx") || !trimmed(line).ends_with("gpx>")) {
      error.hint(
          R"(each line must be a whole GPX document; join the lines of a file with: tr '\r\n' '  ' < in.gpx > out.gpx)");
    }
    throw;
  }
}

Value segments_from(const GpxTrack& track, std::string_view time_name) {
  std::vector<Value> segments;
  for (std::int64_t number = 0; const std::vector<GpxPoint>& segment : track.segments) {
    std::vector<Value> points;
    points.reserve(segment.size());
    for (const auto& [position, milliseconds] : segment) {
      Record attributes;
      attributes.put(time_name, Value(static_cast<double>(milliseconds ? floor_div(*milliseconds, 1000) : number)));
      points.push_back(make_point({position}, std::move(attributes)));
      ++number;
    }
    segments.push_back(make_segment(std::move(points)));
  }
  return Value::array(std::move(segments));
}

TableFunctionPtr gpx_reader(const std::string& time_name) {
  const auto add_tracks = [time_name](std::span<const Value> arguments, const AddRow& add) {
    for (const GpxTrack& track : read_gpx_line(arguments[0].as_string())) {
      if (track.segments.empty()) continue;
      add(std::array{track.name ? Value::borrowing(*track.name) : Value(), segments_from(track, time_name)});
    }
  };
  return with_recipe(row_maker("read_gpx", {{"name", {Kind::string}}, {"segments", {Kind::any, false}}}, add_tracks, 1),
                     gpx_reader, time_name);
}

void gpx_to_track(Stream& stream, const Call& call) {
  static const FunctionPtr uuid =
      scalar({.name = "uuid", .effect = Effect::random}, [](Random& random) { return random_uuid(random); });
  const std::vector<Column> track =
      stream.generate(gpx_reader(call.options.text("ts_attr")), {stream.line()}, call.span);
  stream.set_attributes(RecordType::columnar,
                        {{call.options.text("userid_attr"), or_else(reference(track[0]), galley::call(uuid, {}))}});
  stream.set_geometry(RecordType::track, {reference(track[1])});
  stream.declared = call.lists.track.value_or(NameList());
  stream.segment_declared = call.lists.segment.value_or(NameList());
  stream.point_declared = call.lists.point.value_or(NameList());
}

FunctionPtr gpx_writer(const std::optional<std::string>& time_name) {
  const auto write = [time_name](std::optional<std::string_view> name, const Value& segments) {
    GpxTrack track{std::optional<std::string>(name)};
    for (const Value& segment : elements_of(segments)) {
      std::vector<GpxPoint>& points = track.segments.emplace_back();
      for (const Value& point : parts_of(segment)) {
        points.push_back({spot_of(point).position});
        if (time_name) points.back().milliseconds = time_of(point, *time_name).to_long();
      }
    }
    return gpx_of(track);
  };
  return with_recipe(scalar({.name = "write_gpx", .effect = Effect::may_fail}, write), gpx_writer, time_name);
}

void track_to_gpx(Stream& stream, const Call& call) {
  const auto time_name = call.options.has("ts_attr") ? std::optional(call.options.text("ts_attr")) : std::nullopt;
  const ExprPtr name = as_text(checked_attribute(stream, attribute_name(call, "name_attr"), call.span, *call.console));
  stream.set_line(galley::call(gpx_writer(time_name), {name, stream.segments()}, call.span));
}

}  // namespace

void add_track_conversions(Operations& operations) {
  add_all(
      operations,
      {{.name = "columnarToTrack",
        .doc = "Makes a Track of each user's records, in the order of their times, with the user id as its key. The "
               "points have the columns of the POINT list, or all, and `_ts`.",
        .takes = {RecordType::columnar},
        .options = {{.name = "userid_column",
                     .doc = "The column of the user id, whose text becomes `_userid`.",
                     .mandatory = true},
                    {.name = "lat_column", .doc = "The column of the latitude.", .mandatory = true},
                    {.name = "lon_column", .doc = "The column of the longitude.", .mandatory = true},
                    {.name = "ts_column", .doc = "The column of the time, which is a number.", .mandatory = true},
                    {.name = "trackid_column",
                     .doc =
                         "A new segment starts wherever the text of this column changes, and has it as `_trackid`."}},
        .apply = columnar_to_track},
       {.name = "trackToPoint",
        .doc = "Gives every point of each Track, with the attributes of the POINT list, or all. A point's own hide its "
               "segment's, and those hide the track's.",
        .takes = {RecordType::track},
        .apply = track_to_point},
       {.name = "gpxToTrack",
        .doc = "Reads each line as a whole GPX document, and gives a Track for each `trk` that has a segment. Points "
               "without a valid position are skipped.",
        .takes = {RecordType::plain_text},
        .options = {{.name = "userid_attr",
                     .doc = "The track attribute that gets its name, or without one a random UUID.",
                     .fallback = Value(user_attribute)},
                    {.name = "ts_attr",
                     .doc = "The point attribute that gets its time in whole seconds since 1970, or without one its "
                            "number in the track, from 0.",
                     .fallback = Value(time_attribute)}},
        .apply = gpx_to_track},
       {.name = "trackToGpx",
        .doc = "Writes each Track as a GPX 1.1 document on one line.",
        .takes = {RecordType::track},
        .options = {{.name = "name_attr", .doc = "The track attribute that holds its name.", .mandatory = true},
                    {.name = "ts_attr",
                     .doc = "The point attribute that holds its time in milliseconds since 1970. Without it, no times "
                            "are written."}},
        .apply = track_to_gpx}});
}

}  // namespace galley

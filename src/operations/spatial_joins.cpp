// The operations that match signals with places: each is a spatial join that holds the places, so that the signals keep
// their order.
#include <algorithm>
#include <cmath>

#include "functions/records.h"
#include "functions/spatial_predicates.h"
#include "functions/sql_logic.h"
#include "operations/operation.h"
#include "operations/readings.h"
#include "operations/sql_values.h"
#include "plan/builder.h"
#include "spi/scalar.h"

namespace galley {
namespace {

using Call = Operation::Call;
using JoinKind = op::Join::Kind;

/// These operations declare names only for the POINT level.
NameList point_names(const Stream& stream) {
  return stream.type == RecordType::point ? stream.declared : stream.point_declared;
}

Stream declaring(Stream stream, const NameList& added = {}) {
  NameList names = point_names(stream);
  names.append_range(added);
  stream.declared = stream.segment_declared = {};
  if (stream.type == RecordType::point) stream.declared = names;
  if (stream.type == RecordType::track) stream.point_declared = names;
  return stream;
}

const FunctionPtr& checked_radius() {
  static const FunctionPtr function = scalar({.name = "radius", .effect = Effect::may_fail}, [](double radius) {
    if (!std::isnan(radius)) return radius;
    throw Error(Code::data, "a POI has no radius").hint("give its points one, such as with @radius_default");
  });
  return function;
}

/// Signals, places, and the condition under which two match.
class Encounters {
 public:
  Encounters(Operation::Inputs inputs, Span span)
      : signals_(*std::move(inputs[0])), places_(*std::move(inputs[1])), span_(std::move(span)) {
    const SpotExprs centre = centroid_of(signals_, span_);
    for (const Column& part : signals_.define({{"latitude", centre.latitude}, {"longitude", centre.longitude}}))
      positions_.push_back(reference(part));
  }

  const Stream& places() const { return places_; }

  void match_by_cover() {
    condition_ = call(kernels::covers_point(), {of_place("shape", places_.shape()), positions_[0], positions_[1]});
  }

  /// Without `metres`, within the radius of each place.
  void match_by_distance(std::optional<double> metres = {}) {
    const SpotExprs centre = centroid_of(places_, span_);
    if (centre.latitude->type.nullable) places_.apply(op::Filter{negation(is_null(centre.latitude))});
    positions_.push_back(of_place("latitude", centre.latitude));
    positions_.push_back(of_place("longitude", centre.longitude));
    std::vector<ExprPtr> arguments = positions_;
    arguments.push_back(metres ? constant(Value(*metres))
                               : of_place("radius", call(checked_radius(), {centre.radius}, span_)));
    condition_ = call(kernels::within_distance(), std::move(arguments));
  }

  NamedExpr distance() const { return {"_distance", as_tdl_value(never_null(call(kernels::distance(), positions_)))}; }

  /// The signals that have a match, or those that have none.
  Stream matched(bool has_match) const {
    return joined(signals_, spatial(has_match ? JoinKind::left_semi : JoinKind::left_anti), held());
  }

  /// A copy of the signal for each match, with the place's attributes under its own.
  Stream copies(const std::optional<op::Join::Nearest>& nearest = {}) const {
    Stream signals = signals_;
    Stream places = places_;
    const bool needs_record = signals.record || places.record;
    const ExprPtr own_record = signals.attribute_record(span_);
    std::vector<Column> given = held_;
    // All that the places give is in new columns, as both sides may come from one data set.
    const auto give = [&](const std::string& name, ExprPtr value) {
      return reference(given.emplace_back(places.define(name, std::move(value))));
    };
    const ExprPtr place_record = needs_record ? give("record", places.attribute_record(span_)) : nullptr;
    std::vector<Stream::Attribute> attributes;
    if (signals.attributes && places.attributes) {
      std::vector<NamedExpr> values;
      for (const auto& [name, column] : *places.attributes) values.push_back({name, reference(column)});
      for (const Column& column : places.define(values))
        attributes.push_back({column.name, given.emplace_back(column)});
    }

    op::Join pairs = spatial(JoinKind::inner);
    pairs.nearest = nearest;
    Stream result = joined(signals, pairs, select(places.plan, given));
    if (needs_record)
      result.record = result.define("record", never_null(call(kernels::merge_records(), {place_record, own_record})));
    if (signals.attributes && places.attributes) {
      overlay(result, attributes);
    } else {
      result.attributes.reset();
    }
    return result;
  }

  /// The signals that match every place, of which there must be one, and the others. Only the signals that match the
  /// smallest place are compared with the rest.
  std::vector<Stream> split_by_all() const {
    const Type truth = Type::of(SqlType::Id::boolean, false);
    op::Join first = spatial(JoinKind::mark);
    first.mark = new_column("matches_one", truth);
    first.condition = call(kernels::sql_is_true(), {condition_});
    const Rel places = held();
    const Stream marked = joined(signals_, first, extend(places, op::Sample{held_.back().id, 1}));

    Rel keyed = places;
    const op::Join rest{.kind = JoinKind::mark,
                        .keys = {{first.mark->id, column_for(keyed, sql_boolean(true), "key").id}},
                        .condition = negation(first.condition),
                        .mark = new_column("misses_one", truth),
                        .keeps_order = true};
    std::vector outputs(2, joined(marked, rest, keyed));
    const ExprPtr matches_all = all_of({reference(*first.mark), negation(reference(*rest.mark))});
    outputs[0].apply(op::Filter{matches_all});
    outputs[1].apply(op::Filter{negation(matches_all)});
    return outputs;
  }

 private:
  ExprPtr of_place(std::string name, ExprPtr value) {
    return reference(held_.emplace_back(places_.define(std::move(name), std::move(value))));
  }

  Rel held() const { return select(places_.plan, held_); }

  op::Join spatial(JoinKind kind) const {
    return {.kind = kind, .condition = condition_, .method = op::Join::Method::spatial, .keeps_order = true};
  }

  static Stream joined(Stream signals, const op::Join& pairs, Rel places) {
    signals.plan = join(pairs, signals.plan, std::move(places));
    signals.has_new_work = true;
    return signals;
  }

  /// Puts the columns of the places' attributes before those of the signals' own.
  void overlay(Stream& result, std::vector<Stream::Attribute> attributes) const {
    for (const Stream::Attribute& own : *signals_.attributes) {
      const auto shared = std::ranges::find(attributes, own.name, &Stream::Attribute::name);
      if (shared == attributes.end()) {
        attributes.push_back(own);
      } else if (signals_.record) {
        // Only the record tells an attribute that is NULL from one that is absent.
        const ExprPtr name = constant(Value(std::string_view(own.name)));
        shared->column = result.define(own.name, result.attribute_of(reference(*result.record), name, span_));
      } else {
        *shared = own;
      }
    }
    result.attributes = std::move(attributes);
  }

  Stream signals_, places_;
  Span span_;
  /// The latitude and longitude of a signal, and for distances those of a place.
  std::vector<ExprPtr> positions_;
  /// The columns of the places that the condition reads.
  std::vector<Column> held_;
  ExprPtr condition_;
};

/// The target, with these attributes on top, and the evicted signals.
std::vector<Stream> with_distances(const Encounters& encounters, Stream copies, const std::vector<NamedExpr>& added) {
  copies.put_attributes(added);
  NameList names = point_names(encounters.places());
  for (const NamedExpr& value : added) names.push_back(value.name);
  return {declaring(std::move(copies), names), declaring(encounters.matched(false))};
}

std::vector<Stream> proximity(Operation::Inputs inputs, const Call& call) {
  Encounters encounters(std::move(inputs), call.span);
  encounters.match_by_distance();
  const std::string mode = call.options.text("encounter_mode");
  if (mode == "COPY") return with_distances(encounters, encounters.copies(), {encounters.distance()});
  const std::vector outputs =
      mode == "ALL" ? encounters.split_by_all() : std::vector{encounters.matched(true), encounters.matched(false)};
  return {declaring(outputs[0]), declaring(outputs[1])};
}

std::vector<Stream> area_covers(Operation::Inputs inputs, const Call& call) {
  Encounters encounters(std::move(inputs), call.span);
  encounters.match_by_cover();
  const Stream target = call.options.text("encounter_mode") == "COPY" ? encounters.copies() : encounters.matched(true);
  return {declaring(target, encounters.places().declared), declaring(encounters.matched(false))};
}

std::vector<Stream> nearest(Operation::Inputs inputs, const Call& call) {
  const std::int32_t count = call.options.integer("k");
  if (count < 1) throw Error(Code::script, "@k of nearest is {}, but must be at least 1", count).at(call.span);
  const double metres =
      call.options.has("max_distance") ? call.options.real("max_distance") : std::numeric_limits<double>::infinity();
  if (!(metres >= 0)) throw Error(Code::script, "@max_distance of nearest must be 0 or more metres").at(call.span);
  if (!inputs[1]->in_partition_order || inputs[1]->group) inputs[1]->order_by_partition();
  Encounters encounters(std::move(inputs), call.span);
  encounters.match_by_distance(metres);
  const op::Join::Nearest wanted{static_cast<std::uint32_t>(count), new_column("_rank", {Kind::int32, false})};
  return with_distances(encounters, encounters.copies(wanted),
                        {encounters.distance(), {"_rank", reference(wanted.rank)}});
}

}  // namespace

void add_spatial_joins(Operations& operations) {
  using enum OptionSpec::Takes;
  const std::vector geometries{RecordType::point, RecordType::polygon, RecordType::track};
  const Operation::Port signals{"points", "The signals. A Polygon or a Track counts as its centroid.", geometries};
  const Operation::Port evicted{.name = "evicted", .doc = "The other signals, unchanged.", .is_optional = true};
  add_all(
      operations,
      {{.name = "proximity",
        .doc = "Matches each signal with the POIs that are at most their own radius away, on the ellipsoid.",
        .use = Operation::Use::call,
        .options =
            {{.name = "encounter_mode",
              .takes = choice,
              .doc = "COPY gives a copy of the signal for each match, with the POI's attributes under its own, and "
                     "`_distance` in metres. ONCE gives the signal if it matches any POI, and ALL if there are POIs "
                     "and it matches all.",
              .fallback = Value("COPY"),
              .choices = {"COPY", "ONCE", "ALL"}}},
        .inputs = {signals,
                   {"pois", "Points that each have a radius. A Polygon or a Track counts as its centroid.",
                    geometries}},
        .outputs = {{"target", "The signals that match, in their order."}, evicted},
        .combine = proximity},
       {.name = "areaCovers",
        .doc = "Matches each signal with the polygons in whose interior it is. An outline and the edge of a hole are "
               "outside.",
        .use = Operation::Use::call,
        .options = {{.name = "encounter_mode",
                     .takes = choice,
                     .doc =
                         "COPY gives a copy of the signal for each match, with the polygon's attributes under its own. "
                         "ONCE gives the signal if it matches any polygon.",
                     .fallback = Value("COPY"),
                     .choices = {"COPY", "ONCE"}}},
        .inputs = {signals, {"polygons", "The areas, which may overlap.", {RecordType::polygon}}},
        .outputs = {{"target", "The signals that match, in their order."}, evicted},
        .combine = area_covers},
       {.name = "nearest",
        .doc = "Matches each signal with its nearest places on the ellipsoid. Of equally near ones, the earlier wins.",
        .use = Operation::Use::call,
        .is_addition = true,
        .options = {{.name = "k", .takes = integer, .doc = "The most places for one signal.", .fallback = Value(1)},
                    {.name = "max_distance",
                     .takes = real,
                     .doc = "The most metres from a signal to its places. Without it there is no limit."}},
        .inputs = {signals,
                   {"pois", "The places, whose radius is ignored. A Polygon or a Track counts as its centroid.",
                    geometries}},
        .outputs =
            {{"target",
              "A copy of the signal for each of its places, the nearest first, with the place's attributes under "
              "its own, `_distance` in metres, and `_rank` from 1."},
             evicted},
        .combine = nearest}});
}

}  // namespace galley

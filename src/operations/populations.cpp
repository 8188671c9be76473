// The operations that measure how users and values are spread over groups.
#include "base/error.h"
#include "functions/aggregates.h"
#include "functions/operators.h"
#include "functions/statistics.h"
#include "functions/top_scores.h"
#include "operations/attribute_checks.h"
#include "operations/coercions.h"
#include "operations/grouping.h"
#include "operations/readings.h"

namespace galley {
namespace {

using Call = Operation::Call;

constexpr std::int32_t most_top_scores = 1000;

/// The attribute that a parameter names.
Column value_in(Stream& stream, const Call& call, std::string_view option) {
  const std::string name = attribute_name(call, option);
  return stream.define(name, checked_attribute(stream, name, call.span, *call.console));
}

Column text_in(Stream& stream, const Call& call, std::string_view option) {
  const Column value = value_in(stream, call, option);
  return stream.define(value.name, as_text(reference(value)));
}

Column value_or_key(Stream& stream, const Call& call, std::string_view option) {
  return call.options.has(option) ? value_in(stream, call, option) : stream.key;
}

void frequency(Stream& stream, const Call& call) {
  const Column value = value_in(stream, call, "frequency_attr");
  const Column group = call.options.has("reference_attr") ? text_in(stream, call, "reference_attr") : stream.key;
  const Column count = count_groups(stream, {group, value});
  share(stream);
  Stream groups = stream;
  const Column size = reduce(groups, {group}, kernels::sum_of_longs(), {count});
  look_up(stream, group, std::move(groups), group, {size});
  const Column part = stream.define("share", quotient(count, size));
  const Column median = reduce(stream, {value}, kernels::quantile(0.5), {part});
  set_groups(stream, value, stream.partitions, {{"_frequency", reference(median)}});
  stream.key = stream.define("key", as_text(reference(value)));
  stream.placed_by_key = value.type.kind == Kind::string;
}

/// What `reach` and `dwellTime` start from: a row for each user of the signals, and one for each user of each group of
/// the target, with the numbers of their records.
struct Visits {
  Visits(Operation::Inputs inputs, const Call& call)
      : signals(*std::move(inputs[0])),
        target(*std::move(inputs[1])),
        known_user(text_in(signals, call, "signals_userid_attr")),
        user(text_in(target, call, "target_userid_attr")),
        group(text_in(target, call, "target_grouping_attr")),
        everywhere(count_groups(signals, {known_user})),
        in_group(count_groups(target, {group, user})) {}

  Stream signals, target;
  Column known_user, user, group, everywhere, in_group;
};

std::vector<Stream> reach(Operation::Inputs inputs, const Call& call) {
  Visits visits(std::move(inputs), call);
  Stream& result = visits.target;
  const Column all_users = count_groups(visits.signals, {});
  const Column users = count_groups(result, {visits.group});
  attach(result, visits.signals, {all_users});
  set_groups(result, visits.group, result.partitions, {{"_reach", quotient(users, all_users)}});
  return {result};
}

std::vector<Stream> dwell_time(Operation::Inputs inputs, const Call& call) {
  Visits visits(std::move(inputs), call);
  Stream& result = visits.target;
  look_up(result, visits.user, visits.signals, visits.known_user, {visits.everywhere});
  const Column part = result.define("share", quotient(visits.in_group, visits.everywhere));
  const Column sum = new_column("shares", part.type);
  const Column users = new_column("users", kernels::count_rows()->result);
  result.aggregate({visits.group}, {{sum, kernels::sorted_sum(), {part.id}}, {users, kernels::count_rows()}});
  const std::int32_t partitions = visits.signals.partitions;
  set_groups(result, visits.group, result.partitions >= 10 * partitions ? result.partitions : partitions,
             {{"_dwelltime", quotient(sum, users)}});
  return {result};
}

/// A boxed value in the kind that it is known to have.
ExprPtr unboxed_as(const ExprPtr& value, Kind kind) {
  if (is_numeric(kind)) return cast_number(as_number(value), kind);
  return kind == Kind::string ? as_text(value) : kind == Kind::boolean ? as_truth(value) : value;
}

std::vector<Stream> parametric_score(Operation::Inputs inputs, const Call& call) {
  const std::int32_t places = call.options.integer("top_scores");
  if (places < 0 || places > most_top_scores) {
    throw Error(places < 0 ? Code::script : Code::limit, "@top_scores of parametricScore must be from 0 to {}, not {}",
                most_top_scores, call.options.text("top_scores"))
        .at(call.span);
  }
  Stream table = *std::move(inputs[1]);
  if (!table.in_partition_order) table.order_by_partition();
  const Column match = value_or_key(table, call, "match_attr");
  const Column given = table.define("multiplier", number_in(table, attribute_name(call, "multiplier_attr"), call.span));
  const Column multiplier = reduce(table, {match}, kernels::last_double(), {given});

  Stream stream = *std::move(inputs[0]);
  const Column group = value_in(stream, call, "grouping_attr");
  const Column value = value_or_key(stream, call, "value_attr");
  const Column counted = value_in(stream, call, "count_attr");
  const Column count = count_groups(stream, {group, value, counted});
  look_up(stream, counted, std::move(table), match, {multiplier});
  const Column points =
      stream.define("points", galley::call(kernels::arithmetic(kernels::Arithmetic::multiply, Kind::float64),
                                           {reference(multiplier), cast_number(reference(count), Kind::float64)}));
  const Column score = reduce(stream, {group, value}, kernels::sorted_sum(), {points});
  const Column top = reduce(stream, {group}, kernels::top_scores(static_cast<std::size_t>(places)), {score, value});

  const auto part = [&](std::int32_t place, Kind kind) {
    return unboxed_as(galley::call(kernels::top_scores_part(), {reference(top), constant(Value(place))}), kind);
  };
  std::vector<NamedExpr> results;
  for (std::int32_t place = 0; place < places; ++place) {
    results.push_back({formatted("_score_{}", place + 1), part(2 * place, Kind::float64)});
    results.push_back({formatted("_value_{}", place + 1), part(2 * place + 1, value.type.kind)});
  }
  set_groups(stream, group, stream.partitions, results);
  return {stream};
}

}  // namespace

void add_populations(Operations& operations) {
  using enum RecordType;
  const std::vector rows{columnar, structured, point};
  const std::vector<Operation::Port> audience{{"signals", "The records of all users.", rows},
                                              {"target", "The records that are in a group.", rows}};
  const std::vector audience_options{
      attribute_option("signals_userid_attr", "The attribute of a signal whose text is the user."),
      attribute_option("target_userid_attr", "The attribute of a target record whose text is the user."),
      attribute_option("target_grouping_attr", "The attribute of a target record whose text is the group.")};
  add_all(
      operations,
      {{.name = "frequency",
        .doc = "Gives one record for each value of an attribute, keyed by its text. `_frequency` is the median of the "
               "value's shares of the records in the groups where it occurs.",
        .takes = rows,
        .options = {attribute_option("frequency_attr", "The attribute whose values are counted."),
                    {.name = "reference_attr", .doc = "The attribute whose text is the group. By default the key."}},
        .apply = frequency},
       {.name = "reach",
        .doc = "Gives one record for each group of the target. `_reach` is the number of its different users over the "
               "number of different users in the signals.",
        .use = Operation::Use::call,
        .options = audience_options,
        .inputs = audience,
        .combine = reach},
       {.name = "dwellTime",
        .doc = "Gives one record for each group of the target. `_dwelltime` is the mean, over its users who have "
               "signals, of a user's records in the group over that user's signals.",
        .use = Operation::Use::call,
        .options = audience_options,
        .inputs = audience,
        .combine = dwell_time},
       {.name = "parametricScore",
        .doc = "Gives one record for each group, with its highest different scores in `_score_1`, `_score_2`, … and "
               "the values that earned them in `_value_1`, `_value_2`, …. Each record adds its multiplier to the score "
               "of its value, and of values with equal scores the one whose text sorts first is shown.",
        .use = Operation::Use::call,
        .options = {attribute_option("grouping_attr", "The attribute of `values` that is the group."),
                    {.name = "value_attr", .doc = "The attribute of `values` that is scored. By default the key."},
                    attribute_option("count_attr",
                                     "The attribute of `values` that chooses a record's multiplier. A "
                                     "record that has none is dropped."),
                    {.name = "match_attr",
                     .doc = "The attribute of `multipliers` that `count_attr` must be the same value as. By default "
                            "the key."},
                    attribute_option("multiplier_attr", "The attribute of `multipliers` that holds the number."),
                    {.name = "top_scores",
                     .takes = OptionSpec::Takes::integer,
                     .doc = formatted("How many scores are given, at most {}.", most_top_scores),
                     .fallback = Value(1)}},
        .inputs =
            {{"values", "The records that earn scores.", rows},
             {"multipliers", "The table of multipliers. Of equal matches the last wins.", {columnar, structured}}},
        .combine = parametric_score}});
}

}  // namespace galley

// The operations that measure each record against the whole stream.
#include "data/identity.h"
#include "data/recipes.h"
#include "data/value_text.h"
#include "functions/double_order.h"
#include "functions/statistics.h"
#include "operations/coercions.h"
#include "operations/grouping.h"
#include "operations/partitioning.h"
#include "operations/readings.h"
#include "spi/scalar.h"
#include "spi/window_rows.h"

namespace galley {
namespace {

using Call = Operation::Call;

constexpr std::int64_t least_sample = 30;

void series_math(Stream& stream, const Call& call) {
  static const FunctionPtr normalized =
      scalar({.name = "normalized"}, [](double x, double least, double greatest, double top) {
        return top - (greatest - x) / (greatest - least) * top;
      });
  static const FunctionPtr z_score =
      scalar({.name = "z_score"}, [](double x, double mean, double deviation) { return (x - mean) / deviation; });

  const std::string attribute = attribute_name(call, "calc_attr");
  const bool normalizes = text_of(call.options.required("calc_function")) == "NORMALIZE";
  const ExprPtr number = number_in(stream, attribute, call.span);
  share(stream);

  Stream whole = stream;
  const Column measured = whole.define(attribute, number);
  std::vector<op::Aggregate::Call> calls;
  for (const AggregatePtr& function : normalizes
                                          ? std::array{kernels::least_double(), kernels::greatest_double()}
                                          : std::array{kernels::running_mean(), kernels::deviation(least_sample)}) {
    calls.push_back({new_column(function->name, function->result), function, {measured.id}});
  }
  whole.aggregate({}, calls);
  attach(stream, whole, whole.plan->columns);

  const ExprPtr x = reference(stream.define(attribute, number));
  std::vector arguments{x, reference(calls[0].column), reference(calls[1].column)};
  if (normalizes) arguments.push_back(constant(Value(call.options.real("calc_const"))));
  std::vector<NamedExpr> values;
  if (stream.type == RecordType::columnar) values.push_back({attribute, x});
  values.push_back({"_result", galley::call(normalizes ? normalized : z_score, std::move(arguments))});
  stream.put_attributes(values);
  stream.declared.emplace_back("_result");
}

/// Where a row stands among those that it is ranked with.
struct Standing {
  std::int64_t smaller, equal, all;
};

/// A window call for a function of a row's `Standing` and of what is `given`. It must capture nothing.
template <class Code, class... Given>
op::Window::Call by_standing(const std::string& name, Code /*code*/, const Given&... given) {
  using Cell = std::invoke_result_t<Code, Standing, Given...>;
  const Type type{cell_kind<Cell>, false};
  const auto compute = +[](const Given&... constants, WindowRows& rows) {
    VectorWriter<Cell> out(rows.count);
    for (std::uint32_t i = 0; i < rows.count; ++i) {
      out[i] = Code()(Standing{rows.peers_begin[i] - rows.partition_begin[i], rows.peers_end[i] - rows.peers_begin[i],
                               rows.partition_end[i] - rows.partition_begin[i]},
                      constants...);
    }
    return out.finish();
  };
  return {new_column(name, type),
          std::make_shared<const WindowFunction>(name, type, false, portable<Vector(WindowRows&)>(compute, given...))};
}

double share_below(std::int64_t smaller, std::int64_t records) {
  return static_cast<double>(smaller) / static_cast<double>(records - 1);
}

/// For rows that are sorted, and have their keys and partitions.
void set_ranks(Stream& stream, const Column& ordinal, const Column& rank) {
  static const FunctionPtr value_at = scalar({.name = "double_at"}, [](std::int64_t at) { return double_at(at); });
  stream.set_attributes(RecordType::columnar,
                        {{"_value", call(value_at, {reference(ordinal)})}, {"_rank", reference(rank)}});
  stream.declared = {"_value", "_rank"};
  stream.group.reset();
  stream.in_partition_order = true;
}

const FunctionPtr& identity_of_key() {
  static const FunctionPtr function =
      with_recipe(scalar({.name = "identity"},
                         [bytes = std::string()](TextArena& arena, const Value& key) mutable {
                           bytes.clear();
                           append_identity(bytes, key);
                           return arena.copy(bytes);
                         }),
                  identity_of_key);
  return function;
}

/// A column that a sort tells apart exactly where TDL's keys differ.
Column sortable_key(Stream& stream) {
  const Kind kind = stream.key.type.kind;
  if (kind != Kind::float64 && kind != Kind::number && kind != Kind::any) return stream.key;
  return stream.define("identity", call(identity_of_key(), {widened(reference(stream.key), Kind::any)}));
}

void rank_for_each_key(Stream& stream, const Column& ordinal) {
  place_by_key(stream, stream.partitions);
  const Column key = sortable_key(stream);
  const auto rank = by_standing("rank", [](Standing row) { return share_below(row.smaller, row.all); });
  stream.apply(op::Window{{stream.partition.id, key.id}, {{ordinal.id}}, {rank}});
  stream.apply(op::Sort{{{stream.partition.id}, {key.id}, {ordinal.id}}});
  set_ranks(stream, ordinal, rank.column);
}

/// Adds a row that sorts after every Double, and leaves only the column of ordinals.
Column with_end_mark(Stream& stream, const Column& ordinal) {
  const Column mark = new_column("end", ordinal.type);
  const op::Values end{{mark}, {1, {Vector::repeating(Kind::int64, Value(INT64_MAX), 1)}}};
  Column both = new_column(ordinal.name, ordinal.type);
  stream.plan =
      make_node(op::Union{{{both, {ordinal.id, mark.id}}}}, {stream.plan, make_node(end, {}, {mark})}, {both});
  return both;
}

// The end mark is how an empty input is noticed without a second pass.
void rank_all(Stream& stream, const Column& ordinals, const Call& call) {
  const Column ordinal = with_end_mark(stream, ordinals);
  const auto is_no_mark = [](Standing row, const std::string& name, const Span& span) {
    if (row.all == 1) throw Error(Code::data, "percentRankInc has nothing to rank: {} is empty", name).at(span);
    return row.smaller < row.all - 1;
  };
  const auto is_record = by_standing("is_record", is_no_mark, stream.name, call.span);
  const auto rank = by_standing("rank", [](Standing row) { return share_below(row.smaller, row.all - 1); });
  const auto key = by_standing("key", [](Standing row) { return row.equal; });
  const auto spread = [](Standing row, std::int32_t partitions) {
    return static_cast<std::int32_t>(row.smaller * partitions / row.all);
  };
  const auto partition = by_standing("partition", spread, stream.partitions);
  stream.apply(op::Window{{}, {{ordinal.id}}, {is_record, rank, key, partition}});
  stream.apply(op::Filter{reference(is_record.column)});
  stream.apply(op::Sort{{{ordinal.id}}});
  stream.key = key.column;
  stream.partition = partition.column;
  stream.placed_by_key = stream.has_own_key = false;
  set_ranks(stream, ordinal, rank.column);
}

void percent_rank(Stream& stream, const Call& call) {
  static const FunctionPtr function = scalar({.name = "ordinal"}, [](double x) { return ordinal_of(x); });
  const ExprPtr number = number_in(stream, attribute_name(call, "value_attr"), call.span);
  const Column ordinal = stream.define("ordinal", galley::call(function, {number}));
  if (call.options.flag("per_key")) return rank_for_each_key(stream, ordinal);
  rank_all(stream, ordinal, call);
}

}  // namespace

void add_series(Operations& operations) {
  using enum OptionSpec::Takes;
  add_all(operations,
          {{.name = "seriesMath",
            .doc = "Adds to each record `_result`, which measures an attribute against its values in the whole data "
                   "set. It is NaN if they are all equal. In Columnar records the attribute becomes a Double.",
            .takes = attributed_types(),
            .options = {attribute_option("calc_attr", "The attribute that holds the number."),
                        {.name = "calc_function",
                         .takes = choice,
                         .doc = "NORMALIZE scales the numbers to run from 0 to `calc_const`. STDDEV gives the z-score, "
                                "by the population's deviation below 30 records and by the sample's from 30 on.",
                         .mandatory = true,
                         .choices = {"NORMALIZE", "STDDEV"}},
                        {.name = "calc_const",
                         .takes = real,
                         .doc = "What NORMALIZE makes of the greatest number.",
                         .fallback = Value(100.0)}},
            .apply = series_math},
           {.name = "percentRankInc",
            .doc = "Gives a record for each, in ascending order, with an attribute as `_value`, and as `_rank` the "
                   "share of the other records that have a smaller one.",
            .takes = attributed_types(),
            .options = {attribute_option("value_attr", "The attribute that holds the number."),
                        {.name = "per_key",
                         .takes = boolean,
                         .doc = "Whether the records of each key are ranked apart. If not, the new key is the number "
                                "of records with the same value, and an empty data set is an error.",
                         .fallback = Value(false)}},
            .apply = percent_rank}});
}

}  // namespace galley

#include "base/error.h"
#include "translate/aggregates.h"
#include "translate/conversions.h"
#include "translate/result.h"

namespace galley::translate {
namespace {

constexpr auto aggregate = Function::Use::aggregate;

Value count_of(const Call& call, std::vector<Operand> operands) {
  return over_rows(call, Kind::bigint, "count", std::move(operands)).within(0, most_rows).never_null();
}

Value count(Call& call) {
  if (call.size() == 0) return count_of(call, {Value({.form = sql::Expr::Form::star}, Kind::unknown)});
  if (call.size() > 1 && !call.clauses.distinct) call.context.reject("count() of several values needs DISTINCT");
  if (call.size() == 1 && call.clauses.distinct && call.context.options.appx_count_distinct)
    return estimated_count(call);
  return count_of(call, {call.args.begin(), call.args.end()});
}

/// Spark widens a FLOAT and an integer by itself.
Value addend(const Value& number) {
  return number.held.is(Kind::float32) || (number.held.is_integer() && number.type.is_integer()) ? loose(number)
                                                                                                 : exact(number);
}

Value sum(Call& call) {
  const Value& number = call[0];
  const Range added{std::min(number.range.low, 0.0L) * most_rows, std::max(number.range.high, 0.0L) * most_rows};
  if (number.type.is_floating())
    return over_rows(call, call.result, "sum", {addend(number)})
        .never_nan(!number.may_be_nan && added.is_within({-1e300L, 1e300L}));
  if (number.type.is_integer()) {
    if (call.context.target.ansi && !number.range.is_within(range_of(Kind::integer)))
      call.warn("a total past BIGINT wraps in Impala, and is an error in ANSI mode");
    const Range range = added.is_within(range_of(Kind::bigint)) ? added : range_of(Kind::bigint);
    return over_rows(call, call.result, "sum", {number}).within(range.low, range.high);
  }
  constexpr int digits_gained = 10;
  const Type held = Type::decimal(std::min(number.type.precision + digits_gained, max_precision), number.type.scale);
  if (number.type.precision == max_precision && !call.context.target.ansi && call.context.options.decimal_v2) {
    call.warn("a total of more than 38 digits is an error in Impala, and NULL in Spark");
  }
  return over_rows(call, Type::decimal(max_precision, held.scale), "sum", {number})
      .held_as(held)
      .within(range_of(held).low, range_of(held).high);
}

Value decimal_average(Call& call) {
  const Type& type = call[0].type;
  // With all 38 digits Spark's quotient has the very scale of Impala's mean, so it is rounded once.
  const Value total = exact(sum(call));
  const Value rows = count_of(call, {call[0]});
  const int scale = std::max(type.scale, 6);
  call.context.remark("the mean with Impala's digits");
  if (!call.context.options.decimal_v2) {
    const Value unit = number_literal(formatted("1E-{}", type.scale));
    return spark_cast(spark(Kind::unknown, "($1 - $1 % ($2 * $3)) / $2", total, rows, unit), type);
  }
  const Type result = Type::decimal(std::min(type.precision - type.scale + scale, max_precision), scale);
  return spark(result, "$1 / $2", total, rows).held_as(Type::decimal(max_precision, scale));
}

Value average(Call& call) {
  const Value& value = call[0];
  if (value.type.is(Kind::decimal)) return decimal_average(call);
  if (value.type.is(Kind::timestamp)) {
    call.warn("Impala's mean of times is a DOUBLE of seconds, so the fraction can differ by a microsecond");
    const Value mean = over_rows(call, Kind::float64, "avg", {spark(Kind::bigint, "unix_micros($1)", value)});
    return spark(call.result, "timestamp_micros(CAST(round($1) AS BIGINT))", mean);
  }
  const bool is_finite = !value.may_be_nan && value.range.is_within({-1e280L, 1e280L});
  // Rounding may take it a little past the least or the greatest value, but not to the other side of 0.
  return over_rows(call, call.result, "avg", {addend(value)})
      .never_nan(is_finite)
      .within(std::min(2 * value.range.low, 0.0L), std::max(2 * value.range.high, 0.0L));
}

Value least(Call& call) {
  call.context.assume(call[0].type);
  Value smallest = one_of_rows(call, "min");
  if (!smallest.may_be_nan) return smallest;
  call.context.remark("one NaN makes the least value NaN");
  smallest.expr = spark(Kind::unknown, "if(isnan($1), $1, $2)", loose(one_of_rows(call, "max")), loose(smallest)).expr;
  return smallest;
}

Value group_concat(Call& call) {
  constexpr std::string_view usual = ", ";
  const Value any = spark(Kind::boolean, "$1 > 0", count_of(call, {call[0]}));
  const auto list = [&](const Value& item) { return over_rows(call, Kind::unknown, "collect_list", {item}); };
  if (call.size() == 1 || call[1].is_null || call[1].text) {
    const Value separator = call.size() == 1 || call[1].is_null ? literal(usual) : call[1];
    return spark(Kind::string, "CASE WHEN $1 THEN array_join($2, $3) END", any, list(call[0]), separator)
        .ascii(call[0].is_ascii && separator.is_ascii);
  }
  if (call.clauses.distinct) call.context.reject("group_concat() with DISTINCT needs a constant separator");
  call.context.remark("each value but the first has its own separator before it");
  const Value separator =
      spark(Kind::string, "CASE WHEN $1 IS NOT NULL THEN coalesce($2, $3) END", call[0], call[1], usual);
  return spark(Kind::string, "CASE WHEN $1 THEN substr(array_join($2, ''), length($3[0]) + 1) END", any,
               list(spark(Kind::string, "concat($1, $2)", separator, call[0])), list(separator));
}

Value median(Call& call) {
  call.context.assume(call[0].type);
  call.warn("past 20,000 values Impala takes a sample, while this is exact and holds all values of a group in memory");
  call.context.remark("the upper of two middle values");
  constexpr int bytes_kept = 10;
  const Value value =
      call[0].type.is(Kind::string) ? cast(call.context, call[0], {Kind::varchar, bytes_kept}) : exact(call[0]);
  return spark(call.result, "CASE WHEN $2 > 0 THEN sort_array($1)[$2 DIV 2] END",
               over_rows(call, Kind::unknown, "collect_list", {value}), count_of(call, {value}));
}

Value is_rolled_up(const Value& key) {
  return spark(Kind::tinyint, "grouping($1)", Value(settled(key).expr, Kind::unknown)).within(0, 1).never_null();
}

Value grouping_id(Call& call) {
  Value bits = is_rolled_up(call[0]);
  for (const Value& key : std::span(call.args).subspan(1))
    bits = spark(Kind::bigint, "$1 * 2L + $2", bits, is_rolled_up(key));
  return convert(call.context, std::move(bits), Kind::bigint).never_null();
}

constexpr Function aggregate_family[] = {
    {"count", "() -> BIGINT; (ANY...) -> BIGINT", count, "The same.", aggregate},
    {"sum", "(BIGINT) -> BIGINT; (DOUBLE) -> DOUBLE; (DECIMAL) -> DECIMAL", sum,
     "The same, with a DECIMAL widened to 38 digits where that counts.", aggregate},
    {"sum_init_zero", "(BIGINT) -> BIGINT",
     [](Call& call) { return spark(call.result, "coalesce($1, 0)", sum(call)).never_null(); }, "`coalesce(sum(x), 0)`.",
     aggregate},
    {"avg", "(BIGINT) -> DOUBLE; (DOUBLE) -> DOUBLE; (DECIMAL) -> DECIMAL; (TIMESTAMP) -> TIMESTAMP", average,
     "The same; `sum / count` for a DECIMAL, and through microseconds for a TIMESTAMP.", aggregate},
    {"min", "(T) -> T", least, "The same, with a guard for NaN.", aggregate},
    {"max", "(T) -> T", [](Call& call) { return one_of_rows(call, "max"); }, "The same.", aggregate},
    {"group_concat", "(STRING) -> STRING; (STRING, STRING) -> STRING", group_concat,
     "`array_join` of `collect_list`. Neither engine promises an order.", aggregate},
    {"appx_median", "(T) -> T", median, "The middle of a sorted `collect_list`, with a warning.", aggregate},
    {"ndv", "(ANY) -> BIGINT; (ANY, INT) -> BIGINT", estimated_count,
     "Impala's HyperLogLog over `collect_set`, with a warning for the counts that Impala corrects by a table.",
     aggregate},
    {"grouping", "(ANY) -> TINYINT", [](Call& call) { return is_rolled_up(call[0]); }, "The same.", aggregate},
    {"grouping_id", "(ANY...) -> BIGINT", grouping_id, "A sum of `grouping`.", aggregate},
    {"aggif", "(BOOLEAN, T) -> T",
     [](Call& call) {
       return over_rows(call, call.result, "max", {spark(call.result, "if($1, $2, NULL)", call[0], exact(call[1]))});
     },
     "`max(if(c, x, NULL))`.", aggregate},
    {"sampled_ndv distinctpc distinctpcsa ds_hll_sketch_and_estimate ds_cpc_sketch_and_estimate "
     "ds_theta_sketch_and_estimate",
     "",
     {},
     "Spark has no estimator that gives the same count; use count(DISTINCT x) or approx_count_distinct(x)",
     aggregate},
    {"ndv_no_finalize ds_hll_sketch ds_hll_union ds_cpc_sketch ds_cpc_union ds_theta_sketch ds_theta_union "
     "ds_theta_intersect ds_kll_sketch ds_kll_union",
     "",
     {},
     "Spark does not build this sketch; use approx_count_distinct, approx_percentile, or the DataSketches library for "
     "Spark",
     aggregate},
    {"sample histogram",
     "",
     {},
     "it describes a random sample in a text of Impala's own; use approx_percentile or histogram_numeric",
     aggregate},
};

}  // namespace

Value over_rows(const Call& call, const Type& type, std::string_view name, std::vector<Operand> operands) {
  const CallClauses& clauses = call.clauses;
  if (clauses.distinct && clauses.window) call.context.reject("a window function takes no DISTINCT");
  Value value = spark_call(type, name, std::move(operands));
  if (!clauses.window && any_part(value.expr, is_random))
    call.refuse("Spark aggregates no random value", "compute the value in a subquery");
  if (clauses.distinct) value.expr.clauses = sql::CallClauses{.distinct = true};
  if (clauses.window) value.expr.clauses = sql::CallClauses{.over = *clauses.window};
  return value;
}

Value one_of_rows(const Call& call, std::string_view name, std::vector<Operand> more) {
  Value value = settled(call[0]);
  more.insert(more.begin(), Value(std::move(value.expr), Kind::unknown));
  value = proofs_of(value);
  value.expr = over_rows(call, value.type, name, std::move(more)).expr;
  value.may_be_null = true;
  return value;
}

std::span<const Function> aggregate_functions() { return aggregate_family; }

}  // namespace galley::translate

#include <algorithm>

#include "translate/aggregates.h"

namespace galley::translate {
namespace {

constexpr auto aggregating = Function::Use::aggregate;
constexpr std::string_view of_one = "(DOUBLE) -> DOUBLE";
constexpr std::string_view of_two = "(DOUBLE, DOUBLE) -> DOUBLE";

Value plain(const Call& call, std::string_view name) {
  std::vector<Operand> operands;
  operands.reserve(call.size());
  for (const Value& number : call.args) operands.emplace_back(loose(number));
  const auto is_finite = [](const Value& number) {
    return !number.may_be_nan && number.range.is_within({-1e50L, 1e50L});
  };
  return over_rows(call, call.result, name, std::move(operands)).never_nan(std::ranges::all_of(call.args, is_finite));
}

Value same(Call& call) { return plain(call, call.name); }

/// An aggregate of one argument, over the rows in which the other is not NULL.
Value of_pairs(const Call& call, std::string_view name, std::size_t index) {
  const Value& other = call[1 - index];
  const Value paired =
      other.may_be_null ? spark(Kind::float64, "if($1 IS NULL, NULL, $2)", loose(other), call[index]) : call[index];
  return over_rows(call, Kind::float64, name, {paired});
}

Value correlation(Call& call) {
  if (!call.context.target.ansi) return plain(call, "corr");
  return spark(call.result, "try_divide($1, sqrt($2 * $3))", plain(call, "covar_pop"), of_pairs(call, "var_pop", 0),
               of_pairs(call, "var_pop", 1));
}

Value slope(Call& call) {
  if (!call.context.target.is_3_1()) return plain(call, "regr_slope");
  return spark(call.result, "$1 / $2", plain(call, "covar_pop"), of_pairs(call, "var_pop", 1));
}

Value intercept(Call& call) {
  if (!call.context.target.is_3_1()) return same(call);
  return spark(call.result, "$1 - $2 * $3", of_pairs(call, "avg", 0), slope(call), of_pairs(call, "avg", 1));
}

Value determination(Call& call) {
  call.context.remark("Spark's regr_r2 swaps the results for constant arguments");
  return spark(call.result, "CASE WHEN $2 = 0 THEN NULL WHEN $1 = 0 THEN 1D ELSE pow($3, 2) END",
               of_pairs(call, "var_pop", 0), of_pairs(call, "var_pop", 1), correlation(call));
}

constexpr Function statistic_family[] = {
    {"stddev stddev_samp stddev_pop variance var_samp var_pop", of_one, same, "The same.", aggregating},
    {"variance_samp", of_one, [](Call& call) { return plain(call, "var_samp"); }, "`var_samp`.", aggregating},
    {"variance_pop", of_one, [](Call& call) { return plain(call, "var_pop"); }, "`var_pop`.", aggregating},
    {"covar_pop covar_samp", of_two, same, "The same.", aggregating},
    {"corr", of_two, correlation, "The same; from variances in ANSI mode.", aggregating},
    {"regr_count", "(DOUBLE, DOUBLE) -> BIGINT",
     [](Call& call) {
       return plain(call, call.context.target.is_3_1() ? "count" : call.name).within(0, most_rows).never_null();
     },
     "The same; `count` on 3.1.", aggregating},
    {"regr_slope", of_two, slope, "The same; from variances on 3.1.", aggregating},
    {"regr_intercept", of_two, intercept, "The same; from variances on 3.1.", aggregating},
    {"regr_r2", of_two, determination, "The square of `corr`, with a guard for constant arguments.", aggregating},
};

}  // namespace

std::span<const Function> statistic_functions() { return statistic_family; }

}  // namespace galley::translate

#include "base/error.h"
#include "translate/aggregates.h"

namespace galley::translate {
namespace {

constexpr auto analytic = Function::Use::analytic;

void need_order(const Call& call) {
  if (call.clauses.window->order_by.empty()) call.context.reject(formatted("{}() needs an ORDER BY", call.name));
  if (call.clauses.window->frame) call.context.reject(formatted("{}() takes no frame", call.name));
}

Value numbering(const Call& call, std::string_view name) {
  need_order(call);
  return over_rows(call, Kind::bigint, name, {})
      .held_as(Kind::integer)
      .within(1, range_of(Kind::integer).high)
      .never_null();
}

Value share(Call& call) {
  need_order(call);
  return over_rows(call, call.result, call.name, {}).within(0, 1).never_null().never_nan();
}

/// No partition of Spark has more rows than an INT counts.
std::int64_t count_argument(const Call& call, std::size_t index, std::int64_t least) {
  if (call[index].is_null || call.whole(index) < least)
    call.context.reject(formatted("{}() needs a count of {} or more", call.name, least));
  return std::min<std::int64_t>(call.whole(index), range_of(Kind::integer).high);
}

Value tile(Call& call) {
  const Value position = numbering(call, "row_number");
  const std::int64_t tiles = count_argument(call, 0, 1);
  if (tiles <= 3)
    return over_rows(call, Kind::bigint, "ntile", {tiles}).held_as(Kind::integer).within(1, tiles).never_null();
  call.context.remark("Impala spreads the larger tiles among the others, where Spark puts them first");
  Value rows = spark(Kind::bigint, "count(*) OVER ()");
  rows.expr.clauses->over->partition_by = call.clauses.window->partition_by;
  return spark(Kind::bigint, "least($1, $2) * ($3 - 1) DIV $2 + 1", tiles, rows, position)
      .within(1, tiles)
      .never_null();
}

Value neighbour(Call& call) {
  need_order(call);
  if (call.size() == 1) return one_of_rows(call, call.name);
  const std::int64_t distance = count_argument(call, 1, 0);
  if (call.size() == 2) return one_of_rows(call, call.name, {distance});
  // Spark casts the default to the type of the first argument.
  return over_rows(call, call.result, call.name, {exact(call[0]), distance, call[2]})
      .never_nan(!call[0].may_be_nan && !call[2].may_be_nan);
}

Value end_of_frame(Call& call) {
  return call.clauses.ignores_nulls ? one_of_rows(call, call.name, {truth(true)}) : one_of_rows(call, call.name);
}

constexpr Function analytic_family[] = {
    {"row_number rank dense_rank", "() -> BIGINT", [](Call& call) { return numbering(call, call.name); }, "The same.",
     analytic},
    {"percent_rank cume_dist", "() -> DOUBLE", share, "The same.", analytic},
    {"ntile", "(BIGINT) -> BIGINT", tile,
     "The same for up to three tiles; else Impala's formula over `row_number` and `count`.", analytic},
    {"lag lead", "(T) -> T; (T, BIGINT) -> T; (T, BIGINT, T) -> T", neighbour, "The same.", analytic},
    {"first_value last_value", "(T) -> T", end_of_frame, "The same, with `true` for IGNORE NULLS.", analytic},
};

}  // namespace

std::span<const Function> analytic_functions() { return analytic_family; }

}  // namespace galley::translate

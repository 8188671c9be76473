// sequence.
#include <algorithm>

#include "formats/sql_text.h"
#include "functions/sql_collections.h"
#include "functions/sql_library.h"
#include "functions/sql_moments.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;

/// Dates are stepped through as microseconds, like timestamps.
struct Sequence {
  SqlType type;
  SqlType step_type;

  Value operator()(BoxedRow row) const {
    const Int128 unit = type.is(Id::date) ? microseconds_per_day : 1;
    const Int128 start = row[0].as_long() * unit;
    const Int128 stop = row[1].as_long() * unit;
    const std::int64_t usual_step = type.is_integral() ? 1 : microseconds_per_day;
    const std::int64_t step = row.size() > 2 ? row[2].as_long() : start <= stop ? usual_step : -usual_step;
    if (start == stop) return Value::array({row[0]});
    if (step == 0 || (step > 0) != (start < stop)) {
      throw Error(Code::data, "a sequence cannot get from {} to {} by {}", sql_literal(row[0], type),
                  sql_literal(row[1], type), sql_literal(row.back(), step_type));
    }
    if (step_type.is(Id::year_month_interval)) return by_months(row[0].as_long(), row[1].as_long(), step);
    if (step > -unit && step < unit) {
      throw Error(Code::data, "the step between dates must be at least a day, not {}",
                  sql_literal(row.back(), step_type));
    }
    Values items(checked_length((stop - start) / step + 1));
    Int128 next = start;
    for (Value& item : items) item = element(std::exchange(next, next + step));
    return Value::array(std::move(items));
  }

  Value element(Int128 place) const {
    if (type.is(Id::date)) place = (place - (place < 0 ? microseconds_per_day - 1 : 0)) / microseconds_per_day;
    return cell(static_cast<std::int64_t>(place));
  }

  Value cell(std::int64_t number) const {
    return type.kind() == Kind::int32 ? Value(static_cast<std::int32_t>(number)) : Value(number);
  }

  /// Each counts from the start, so that a short month does not pull those after it back.
  Value by_months(std::int64_t start, std::int64_t stop, std::int64_t step) const {
    const std::int64_t day_length = type.is(Id::date) ? 1 : microseconds_per_day;
    const std::int64_t first = floor_div(start, day_length);
    const std::int64_t distance =
        months_since_year_0(date_of(floor_div(stop, day_length))) - months_since_year_0(date_of(first));
    Values items;
    items.reserve(checked_length(distance / step + 1));
    for (std::int64_t months = 0; std::abs(months) <= std::abs(distance); months += step) {
      const Int128 day = months_later(first, months);
      const Int128 next = day * day_length + floor_mod(start, day_length);
      if (step > 0 ? next <= stop : next >= stop) items.push_back(cell(static_cast<std::int64_t>(next)));
    }
    return Value::array(std::move(items));
  }
};

Resolved resolve_sequence(SqlArguments arguments) {
  std::optional<SqlType> type = common_type(arguments[0].type, arguments[1].type);
  if (!type) return std::nullopt;
  SqlType step = arguments.size() > 2 ? arguments[2].type : Id::null;
  if (is_time(*type)) {
    if (step.is(Id::null)) step = Id::day_time_interval;
    if (!step.is_interval()) return std::nullopt;
  } else {
    type = common_type(*type, step);
    if (!type || !type->is_integral()) return std::nullopt;
    step = *type;
  }
  std::vector parameters{*type, *type, step};
  parameters.resize(arguments.size());
  return strict_signature(std::move(parameters), SqlType::array(*type), Sequence{*type, step}, Effect::may_fail);
}

}  // namespace

void add_sql_sequences(Registry& registry) {
  registry.add(
      {{"sequence"},
       "sequence(start, stop[, step]): an array of integers, dates or timestamps, up to and with the stop. The "
       "step of times is an interval. Without one it is 1, or a day, toward the stop.",
       {"sequence(DATE '2024-01-31', DATE '2024-03-31', INTERVAL 1 MONTH)", "[2024-01-31, 2024-02-29, 2024-03-31]"},
       taking(2, 3, resolve_sequence)});
}

}  // namespace galley

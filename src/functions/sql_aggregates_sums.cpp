// sum and avg. Integers, DECIMALs and intervals are added up exactly, in more bits than any input can fill. So only
// the total can overflow, and whether it does cannot depend on the order of the rows.
#include <limits>

#include "base/error.h"
#include "data/recipes.h"
#include "functions/accumulators.h"
#include "functions/decimal.h"
#include "functions/sql_aggregates.h"
#include "functions/sql_library.h"
#include "functions/sql_operation.h"
#include "spi/scalar.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using kernels::folding;

/// Fits an exact result into its type.
class Fitting {
 public:
  Fitting(std::string name, SqlType type, bool gives_null)
      : name_(std::move(name)), type_(type), gives_null_(gives_null), allowed_(type) {}

  /// No value stands for one beyond 128 bits.
  template <class Result>
  std::optional<Result> fit(std::optional<Int128> value) const {
    if (value && allowed_.hold(*value)) [[likely]] {
      return static_cast<Result>(*value);
    }
    if (!gives_null_) overflow(value);
    return std::nullopt;
  }

 private:
  [[noreturn]] void overflow(std::optional<Int128> value) const {
    std::string digits;
    if (value && type_.is_numeric()) {
      const int scale = type_.is(Id::decimal) ? type_.scale() : 0;
      digits = formatted(": {}", *value);
      if (scale > 0) digits.insert(digits.size() - scale, ".");
    }
    throw Error(Code::data, "the result of {} overflows {}{}", name_, type_.name(), digits)
        .hint(formatted("try_{} gives NULL instead", name_));
  }

  std::string name_;
  SqlType type_;
  bool gives_null_;
  kernels::Bounds allowed_;
};

/// Of cells of up to 64 bits. The state is twice the sum, plus 1 once there is a value.
template <class Cell, class Result>
struct NarrowSum {
  using State = Int128;

  void add(State& state, Cell value) const { state = (state | 1) + Int128{value} * 2; }
  void merge(State& state, State later) const { state = (state + (later & ~Int128{1})) | (later & 1); }
  std::optional<Result> finish(State state) const { return state & 1 ? fitting.fit<Result>(state >> 1) : std::nullopt; }

  Fitting fitting;
};

/// A sum and the number of its values.
template <class Cell>
struct Totalling {
  struct State {
    Int128 sum = 0;
    std::int64_t count = 0;
    /// How often the sum has wrapped around upward, less how often downward.
    std::int64_t wraps = 0;

    std::optional<Int128> total() const { return wraps == 0 ? std::optional(sum) : std::nullopt; }
  };

  static void add_to(State& state, Int128 value) {
    if constexpr (sizeof(Cell) < sizeof(Int128)) {
      state.sum += value;
    } else if (__builtin_add_overflow(state.sum, value, &state.sum)) [[unlikely]] {
      state.wraps += value < 0 ? -1 : 1;
    }
  }

  void merge(State& state, const State& later) const {
    add_to(state, later.sum);
    state.count += later.count;
    state.wraps += later.wraps;
  }
};

/// An aggregate whose result is `conclude` of the total of at least one value.
template <class Cell, class Conclude>
struct Total : Totalling<Cell> {
  using State = typename Totalling<Cell>::State;

  void add(State& state, Cell value) const {
    this->add_to(state, value);
    ++state.count;
  }
  auto finish(const State& state) const {
    return state.count == 0 ? std::nullopt : conclude(state.total(), state.count);
  }

  Conclude conclude;
};

template <class Cell, class Conclude>
AggregatePtr total(std::string name, SqlType result, Conclude conclude) {
  return folding(std::move(name), Type::of(result), Total<Cell, Conclude>{{}, std::move(conclude)});
}

template <bool is_mean>
struct FloatingTotal {
  struct State {
    double sum = 0;
    std::int64_t count = 0;
  };

  void add(State& state, double value) const { merge(state, {value, 1}); }
  void merge(State& state, const State& later) const {
    state.sum += later.sum;
    state.count += later.count;
  }
  std::optional<double> finish(const State& state) const {
    if (state.count == 0) return std::nullopt;
    return is_mean ? state.sum / static_cast<double>(state.count) : state.sum;
  }
};

/// Calls `make.operator()<Cell, Result>()` for the cells of two exact types, of which the second is no narrower.
AggregatePtr for_exact_cells(SqlType argument, SqlType result, auto make) {
  const bool keeps_kind = argument.kind() == result.kind();
  if (argument.kind() == Kind::int32) {
    return keeps_kind ? make.template operator()<std::int32_t, std::int32_t>()
                      : make.template operator()<std::int32_t, std::int64_t>();
  }
  if (argument.kind() == Kind::int128) return make.template operator()<Int128, Int128>();
  return keeps_kind ? make.template operator()<std::int64_t, std::int64_t>()
                    : make.template operator()<std::int64_t, Int128>();
}

SqlType bounded_decimal(int precision, int scale) {
  return SqlType::decimal(std::min(precision, SqlType::max_precision), std::min(scale, SqlType::max_precision));
}

SqlType type_of_sum(SqlType type) {
  return type.is_integral()   ? Id::bigint
         : type.is_interval() ? type
                              : bounded_decimal(type.precision() + 10, type.scale());
}

SqlType type_of_decimal_mean(SqlType type) { return bounded_decimal(type.precision() + 4, type.scale() + 4); }

AggregatePtr sum_of(SqlType type, const std::string& name, bool gives_null) {
  if (type.is_floating()) return folding(name, Type::of(type), FloatingTotal<false>());
  const SqlType result = type_of_sum(type);
  const Fitting fitting(name, result, gives_null);
  return for_exact_cells(type, result, [&]<class Cell, class Result>() {
    if constexpr (std::is_same_v<Cell, Int128>) {
      return total<Cell>(name, result,
                         [fitting](std::optional<Int128> sum, std::int64_t) { return fitting.fit<Result>(sum); });
    } else {
      return folding(name, Type::of(result), NarrowSum<Cell, Result>{fitting});
    }
  });
}

AggregatePtr mean_of(SqlType type, const std::string& name, bool gives_null) {
  if (type.is_floating()) return folding(name, Type::of(type), FloatingTotal<true>());
  if (type.is_integral()) {
    const auto divide = [](std::optional<Int128> sum, std::int64_t count) {
      return std::optional(static_cast<double>(*sum) / static_cast<double>(count));
    };
    return type.kind() == Kind::int32 ? total<std::int32_t>(name, Id::double_precision, divide)
                                      : total<std::int64_t>(name, Id::double_precision, divide);
  }
  const SqlType result = type.is_interval() ? type.id() : type_of_decimal_mean(type);
  const int places = type.is_interval() ? 0 : result.scale() - type.scale();
  const Fitting fitting(name, result, gives_null);
  return for_exact_cells(type, result, [&]<class Cell, class Result>() {
    return total<Cell>(name, result, [fitting, places](std::optional<Int128> sum, std::int64_t count) {
      return fitting.fit<Result>(sum ? scaled_quotient(*sum, places, count) : std::nullopt);
    });
  });
}

Resolver resolver(AggregatePtr (*make)(SqlType, const std::string&, bool), const std::string& name) {
  return [=](SqlArguments arguments) -> std::optional<Signature> {
    if (arguments.size() != 1) return std::nullopt;
    SqlType type = arguments[0].type;
    if (!type.is_integral() && !type.is(Id::decimal) && !type.is_interval()) {
      if (!converts_implicitly(type, Id::double_precision)) return std::nullopt;
      type = Id::double_precision;
    }
    const bool gives_null = name.starts_with("try_");
    AggregateFunction function = *make(type, name, gives_null);
    using enum AggregateFunction::Standard;
    if (!gives_null) function.standard = make == sum_of ? sum : average;
    return Signature{{type}, std::make_shared<const AggregateFunction>(std::move(function))};
  };
}

/// A function that fits `conclude` of a total and some further cells into the type `result`.
template <class... Cells>
FunctionPtr fitted(const std::string& name, SqlType result, auto conclude) {
  const auto in_cells = [&]<class Result>() {
    return scalar({.name = name, .effect = Effect::may_fail},
                  [conclude, fitting = Fitting(name, result, false)](Int128 total, Cells... more) {
                    return fitting.fit<Result>(conclude(total, more...));
                  });
  };
  return returning(result.kind() == Kind::int64 ? in_cells.template operator()<std::int64_t>()
                                                : in_cells.template operator()<Int128>(),
                   result);
}

}  // namespace

AggregatePtr kernels::sql_sum(SqlType type) { return with_recipe(sum_of(type, "sum", false), sql_sum, type); }

SqlType kernels::type_of_subtotal(SqlType type) {
  if (type.is_floating()) return Id::double_precision;
  return SqlType::decimal(SqlType::max_precision, type.is_integral() ? 0 : type.scale());
}

FunctionPtr kernels::sum_from_total(SqlType type) {
  if (type.is_floating())
    return returning(scalar({.name = "sum"}, [](double total) { return total; }), Id::double_precision);
  return with_recipe(fitted("sum", type_of_sum(type), [](Int128 total) { return total; }), sum_from_total, type);
}

FunctionPtr kernels::mean_from_total(SqlType type) {
  if (type.is(Id::decimal)) {
    const SqlType result = type_of_decimal_mean(type);
    const auto divide = [places = result.scale() - type.scale()](Int128 total, std::int64_t count) {
      return scaled_quotient(total, places, count);
    };
    return with_recipe(fitted<std::int64_t>("avg", result, divide), mean_from_total, type);
  }
  const auto dividing = []<class Cell>(Cell) {
    return scalar({.name = "avg"}, [](Cell total, std::int64_t count) {
      return static_cast<double>(total) / static_cast<double>(count);
    });
  };
  return returning(type.is_floating() ? dividing(0.0) : dividing(Int128()), Id::double_precision);
}

void add_sql_sums(Registry& registry) {
  add_aggregate(registry, {"sum"},
                "sum(x): the total of numbers or intervals. That of integers is a BIGINT, and a DECIMAL "
                "gains 10 digits. Overflow is an error.",
                {"sum(x) FROM VALUES (1), (NULL), (3) AS t(x)", "4"}, resolver(sum_of, "sum"));
  add_aggregate(registry, {"try_sum"}, "try_sum(x): as sum, but NULL on overflow.",
                {"try_sum(x) FROM VALUES (9223372036854775807), (1) AS t(x)", "NULL"}, resolver(sum_of, "try_sum"));
  add_aggregate(registry, {"avg", "mean"},
                "avg(x): the mean of numbers or intervals. That of integers is a DOUBLE, and a DECIMAL "
                "gains 4 places.",
                {"avg(x) FROM VALUES (1), (NULL), (2) AS t(x)", "1.5"}, resolver(mean_of, "avg"));
  add_aggregate(registry, {"try_avg"}, "try_avg(x): as avg, but NULL on overflow.",
                {"try_avg(x) FROM VALUES (1), (2) AS t(x)", "1.5"}, resolver(mean_of, "try_avg"));
}

}  // namespace galley

// Scans skip input by what functions promise, so every promise is tried, for whichever types make it.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "data/ordering.h"
#include "data/value_text.h"
#include "functions/library.h"
#include "functions/operators.h"
#include "functions/sql_casts.h"
#include "functions/sql_operation.h"

namespace galley {
namespace {

using enum SqlType::Id;

const std::vector<SqlType>& types() {
  static const std::vector<SqlType> all{boolean,
                                        tinyint,
                                        integer,
                                        bigint,
                                        real,
                                        double_precision,
                                        SqlType::decimal(5, 2),
                                        SqlType::decimal(38, 10),
                                        date,
                                        timestamp,
                                        timestamp_ntz,
                                        year_month_interval,
                                        day_time_interval,
                                        SqlType::interval(SqlType::Unit::day, SqlType::Unit::day),
                                        string};
  return all;
}

bool is_nan(const Value& value) { return value.tag() == Value::Tag::float64 && std::isnan(value.as_double()); }

class Trials {
 public:
  /// Of any size, with small ones as likely as large ones.
  Value value_of(SqlType type) {
    if (type.is(string))
      return Value(
          std::array{"year", "month", "week", "day", "hour", "MO", "UTC", "doy", "second"}[random_.next() % 9]);
    if (type.is(boolean)) return Value(random_.next() % 2 == 0);
    const auto small = static_cast<std::int64_t>(random_.next()) >> (random_.next() % 64);
    if (type.is_floating()) {
      const double number = random_.next() % 8 == 0    ? std::bit_cast<double>(random_.next())
                            : random_.next() % 40 == 0 ? std::copysign(HUGE_VAL, static_cast<double>(small))
                                                       : static_cast<double>(small) / 200;
      return Value(type.is(real) ? static_cast<float>(number) : number);
    }
    const kernels::Bounds allowed(type);
    const int shift = type.kind() == Kind::int128 ? static_cast<int>(random_.next() % 64) : 0;
    // Times are drawn around the end of a month too.
    const Int128 drawn = type.is_timestamp() && random_.next() % 2 == 0 ? small % 400'000'000'000 + 2'600'000'000'000
                                                                        : small * (Int128{1} << shift);
    const Int128 cell = std::clamp(drawn, allowed.least, allowed.greatest);
    return kernels::visit_whole(type, [&]<class Cell>() { return boxed(static_cast<Cell>(cell)); });
  }

  /// An argument that is NULL takes many values.
  void check(const std::string& name, const Function& function, const std::vector<SqlType>& parameters,
             std::vector<Value> arguments) {
    const auto& [trend, moving, least, greatest] = function.bounds;
    if (trend == ResultBounds::Trend::none && least.is_null() && greatest.is_null()) return;
    promising.insert(name);
    std::vector<std::size_t> open;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].is_null()) continue;
      open.push_back(i);
      arguments[i] = value_of(parameters[i]);
    }
    if (open.empty()) return;
    const std::size_t place = trend == ResultBounds::Trend::none ? open.back() : moving;
    if (parameters[place].is(string)) return;
    std::vector<Value> values(60);
    std::ranges::generate(values, [&] { return value_of(parameters[place]); });
    std::ranges::sort(values, is_less<Value>);
    const std::unique_ptr<Kernel> kernel = function.make_kernel();
    Value last;
    for (const Value& value : values) {
      arguments[place] = value;
      const Value result = result_of(*kernel, arguments);
      if (result.is_null()) continue;
      const auto call = [&] { return name + text_of(Value::array(arguments)) + " of " + parameters[place].name(); };
      ASSERT_TRUE(least.is_null() || (least.tag() == result.tag() && !is_less(result, least))) << call();
      ASSERT_TRUE(greatest.is_null() || (greatest.tag() == result.tag() && !is_less(greatest, result))) << call();
      if (trend == ResultBounds::Trend::none || is_nan(value) || is_nan(result)) continue;
      const bool rises = trend == ResultBounds::Trend::rising;
      ASSERT_TRUE(last.is_null() || !(rises ? is_less(result, last) : is_less(last, result))) << call();
      last = result;
    }
  }

  /// With all arguments constant but the one at `place`.
  void check(const SqlFunction& family, const std::vector<SqlType>& given, std::size_t place) {
    std::vector<SqlArgument> arguments;
    arguments.reserve(given.size());
    for (const SqlType type : given)
      arguments.push_back({type, arguments.size() == place ? std::nullopt : std::optional(value_of(type))});
    std::optional<Signature> signature;
    try {
      signature = family.resolve(arguments);
    } catch (const Error&) {
      return;
    }
    if (!signature || !std::holds_alternative<FunctionPtr>(signature->function)) return;
    std::vector<SqlType> parameters = signature->parameters;
    parameters.resize(given.size(), parameters.back());
    std::vector<Value> constants(given.size());
    for (std::size_t i = 0; i < given.size(); ++i) {
      const FunctionPtr cast = kernels::sql_cast(given[i], parameters[i]);
      if (!cast || !cast->result.sql || parameters[i].is_nested()) return;
      if (i == place) continue;
      constants[i] = result_of(*cast->make_kernel(), {&*arguments[i].constant, 1});
      if (constants[i].is_null()) return;
    }
    check(family.names.front(), *std::get<FunctionPtr>(signature->function), parameters, constants);
  }

  std::set<std::string> promising;

 private:
  static Value result_of(Kernel& kernel, std::span<const Value> arguments) {
    try {
      Random unused;
      return kernel.call(arguments, unused);
    } catch (const Error&) {
      return {};
    }
  }

  Random random_{1};
};

Registry builtins() {
  Registry registry;
  add_builtin_functions(registry);
  return registry;
}

TEST(Bounds, CastsKeepTheirPromises) {
  Trials trials;
  for (const SqlType from : types()) {
    for (const SqlType to : types()) {
      for (const bool gives_null : {false, true}) {
        if (const FunctionPtr cast = kernels::sql_cast(from, to, gives_null))
          trials.check(cast->name, *cast, {from}, {{}});
      }
    }
  }
  EXPECT_TRUE(trials.promising.contains("CAST AS DATE"));
}

TEST(Bounds, FunctionsOfSqlKeepTheirPromises) {
  Trials trials;
  const Registry registry = builtins();
  for (const std::string& name : registry.sql_functions.names()) {
    const SqlFunction& family = **registry.sql_functions.find(name);
    if (family.sort != SqlFunction::Sort::scalar || name != family.names.front()) continue;
    for (const SqlType a : types()) {
      trials.check(family, {a}, 0);
      for (const SqlType b : types()) {
        trials.check(family, {a, b}, 0);
        trials.check(family, {a, b}, 1);
      }
      for (int round = 0; round < 9; ++round) trials.check(family, {string, integer, a}, 2);
    }
  }
  for (const char* name :
       {"year", "month", "extract", "date_trunc", "timestampadd", "+", "-", "*", "%", "floor", "least"}) {
    EXPECT_TRUE(trials.promising.contains(name)) << name;
  }
}

TEST(Bounds, FunctionsOfTdlKeepTheirPromises) {
  Trials trials;
  const Registry registry = builtins();
  std::vector<FunctionPtr> functions;
  for (const std::string& name : registry.functions.names()) functions.push_back(*registry.functions.find(name));
  const auto numbers = {Kind::int32, Kind::int64, Kind::float64};
  for (const Kind from : numbers) {
    for (const Kind to : numbers) functions.push_back(kernels::cast(from, to));
  }
  for (const FunctionPtr& function : functions) {
    std::vector<SqlType> parameters;
    std::vector<Value> arguments;
    for (const Parameter& parameter : function->parameters) {
      const Kind kind = parameter.kind;
      parameters.emplace_back(kind == Kind::int32    ? integer
                              : kind == Kind::int64  ? bigint
                              : kind == Kind::string ? string
                                                     : double_precision);
      arguments.push_back(kind == Kind::string ? Value("Asia/Kathmandu") : Value());
    }
    for (int round = 0; round < 5; ++round) trials.check(function->name, *function, parameters, arguments);
  }
  for (const char* name : {"FLOOR", "DT_MONTH", "DOUBLE"}) EXPECT_TRUE(trials.promising.contains(name)) << name;
}

}  // namespace
}  // namespace galley

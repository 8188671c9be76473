#include "sql/lambda_kernels.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.h"
#include "data/ordering.h"
#include "eval/evaluator.h"
#include "formats/sql_text.h"
#include "spi/function_wire.h"

namespace galley::sql {
namespace {

using ValueList = std::vector<Value>;

struct IsLess {
  bool operator()(const Value& a, const Value& b) const { return std::is_lt(compare_values(a, b)); }
};

/// A row as a value that owns its text.
Value owned(const Vector& vector, std::size_t row) {
  const Value borrowed = vector.borrow(row);
  return borrowed.is_string() ? Value(borrowed.as_string()) : borrowed;
}

/// Calls of a lambda that wait to be run together.
struct Invocations {
  std::array<ValueList, 3> parameters;
  /// For each call, the row that it is for.
  std::vector<std::uint32_t> rows;

  void add(std::size_t row, Value first, Value second, Value third = {}) {
    parameters[0].push_back(std::move(first));
    parameters[1].push_back(std::move(second));
    parameters[2].push_back(std::move(third));
    rows.push_back(static_cast<std::uint32_t>(row));
  }
};

/// It runs the lambda over vectors of the elements of many rows at a time.
class LambdaKernel final : public Kernel {
 public:
  LambdaKernel(HigherOrder function, ClosedLambda lambda, std::vector<Parameter> parameters, SqlType result)
      : function_(function),
        lambda_(std::move(lambda)),
        parameters_(std::move(parameters)),
        result_(result),
        body_(lambda_.body, places_by_id(lambda_.inputs)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    if (lambda_.body->is_random) body_.seed(random.next(), 0);
    if (function_ == HigherOrder::apply) return body_.run({.rows = rows, .columns = {std::from_range, arguments}});
    captured_ = arguments.last(lambda_.inputs.size() - lambda_.parameters);
    const std::span<const Vector> own = arguments.first(arguments.size() - captured_.size());
    const ValueList results = function_ == HigherOrder::fold   ? fold(own[0], own[1])
                              : function_ == HigherOrder::sort ? sort(own[0])
                                                               : map(own.front(), own.back());
    return vector_of(result_.kind(), results);
  }

  Value apply(Operands arguments, Random& random) override {
    std::vector<Vector> vectors;
    vectors.reserve(parameters_.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      vectors.push_back(Vector::repeating(parameters_[i].kind, arguments[i], 1));
    }
    return owned(run(vectors, 1, random), 0);
  }

 private:
  ValueList invoke(const Invocations& calls) {
    if (calls.rows.empty()) return {};
    Batch batch{.rows = calls.rows.size()};
    for (std::size_t i = 0; i < lambda_.parameters; ++i) {
      batch.columns.push_back(vector_of(lambda_.inputs[i].type.kind, calls.parameters[i]));
    }
    for (const Vector& column : captured_) batch.columns.push_back(take(column, calls.rows));
    const Vector results = body_.run(batch);
    ValueList values;
    values.reserve(batch.rows);
    for (std::size_t call = 0; call < batch.rows; ++call) values.push_back(owned(results, call));
    return values;
  }

  /// Each round takes one more element of every array that has one.
  ValueList fold(const Vector& arrays, const Vector& starts) {
    const Value* const cells = arrays.cells<Value>();
    ValueList states(arrays.size());
    std::vector<std::uint32_t> open;
    for (std::uint32_t row = 0; row < arrays.size(); ++row) {
      if (cells[row].is_null()) continue;
      states[row] = owned(starts, row);
      open.push_back(row);
    }
    for (std::size_t place = 0; !open.empty(); ++place) {
      std::erase_if(open, [&](std::uint32_t row) { return cells[row].items().size() == place; });
      Invocations calls;
      for (const std::uint32_t row : open) calls.add(row, std::move(states[row]), cells[row].items()[place].borrowed());
      ValueList next = invoke(calls);
      for (std::size_t call = 0; call < open.size(); ++call) states[open[call]] = std::move(next[call]);
    }
    return states;
  }

  /// By merging, which stays within the array even if the lambda is no order.
  ValueList sort(const Vector& arrays) {
    ValueList results(arrays.size());
    ValueList inputs(lambda_.inputs.size());
    const auto comes_first = [&](const Value& later, const Value& earlier) {
      inputs[0] = later.borrowed();
      inputs[1] = earlier.borrowed();
      const Value order = body_.call(inputs);
      if (order.is_null()) throw Error(Code::data, "the lambda of array_sort gave NULL");
      return order.as_int() < 0;
    };
    for (std::size_t row = 0; row < arrays.size(); ++row) {
      if (arrays.is_null(row)) continue;
      for (std::size_t i = 0; i < captured_.size(); ++i) inputs[2 + i] = captured_[i].borrow(row);
      ValueList items = arrays.cells<Value>()[row].items();
      ValueList merged(items.size());
      const auto at = [](ValueList& values, std::size_t place) {
        return values.begin() + std::min(place, values.size());
      };
      for (std::size_t width = 1; width < items.size(); width *= 2, items.swap(merged)) {
        for (std::size_t first = 0; first < items.size(); first += 2 * width) {
          const auto middle = at(items, first + width);
          std::merge(at(items, first), middle, middle, at(items, first + 2 * width), at(merged, first), comes_first);
        }
      }
      results[row] = Value::array(std::move(items));
    }
    return results;
  }

  /// For a function of one collection, `seconds` are the same as `firsts`.
  ValueList map(const Vector& firsts, const Vector& seconds) {
    const auto is_null = [&](std::size_t row) { return firsts.is_null(row) || seconds.is_null(row); };
    ValueList results(firsts.size());
    for (std::size_t row = 0, end = 0; row < results.size();) {
      Invocations calls;
      for (; end < results.size() && calls.rows.size() < default_batch_rows; ++end) {
        if (!is_null(end)) spread(end, firsts.cells<Value>()[end].items(), seconds.cells<Value>()[end].items(), calls);
      }
      ValueList values = invoke(calls);
      for (std::size_t call = 0; row < end; ++row) {
        if (is_null(row)) continue;
        ValueList items;
        for (; call < values.size() && calls.rows[call] == row; ++call) {
          gather(calls.parameters[0][call], calls.parameters[1][call], std::move(values[call]), items);
        }
        if (function_ == HigherOrder::transform_keys) check_keys(items);
        results[row] = Value::array(std::move(items));
      }
    }
    return results;
  }

  void spread(std::size_t row, const ValueList& a, const ValueList& b, Invocations& calls) const {
    const auto item = [](const ValueList& items, std::size_t i) {
      return i < items.size() ? items[i].borrowed() : Value();
    };
    switch (function_) {
      case HigherOrder::transform:
      case HigherOrder::filter:
        for (std::size_t i = 0; i < a.size(); ++i) calls.add(row, item(a, i), Value(static_cast<std::int32_t>(i)));
        break;
      case HigherOrder::zip_with:
        for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) calls.add(row, item(a, i), item(b, i));
        break;
      case HigherOrder::map_zip_with: {
        std::map<Value, std::size_t, IsLess> call_for;
        for (std::size_t i = 0; i < a.size(); i += 2) {
          call_for.emplace(item(a, i), calls.rows.size());
          calls.add(row, item(a, i), item(a, i + 1));
        }
        for (std::size_t i = 0; i < b.size(); i += 2) {
          const auto [found, is_new] = call_for.emplace(item(b, i), calls.rows.size());
          if (is_new) calls.add(row, item(b, i), {});
          calls.parameters[2][found->second] = item(b, i + 1);
        }
        break;
      }
      default:
        for (std::size_t i = 0; i < a.size(); i += 2) calls.add(row, item(a, i), item(a, i + 1));
    }
  }

  /// Adds what follows from one call to its row's result.
  void gather(const Value& first, const Value& second, Value result, ValueList& items) const {
    switch (function_) {
      case HigherOrder::filter:
        if (result.as_bool()) items.push_back(first);
        break;
      case HigherOrder::map_filter:
        if (result.as_bool()) items.insert(items.end(), {first, second});
        break;
      case HigherOrder::transform_keys:
        items.push_back(std::move(result));
        items.push_back(second);
        break;
      case HigherOrder::transform_values:
      case HigherOrder::map_zip_with:
        items.push_back(first);
        [[fallthrough]];
      default:
        items.push_back(std::move(result));
    }
  }

  void check_keys(const ValueList& entries) const {
    std::set<Value, IsLess> seen;
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      if (entries[i].is_null()) throw Error(Code::data, "a map's key cannot be NULL");
      if (!seen.insert(entries[i].borrowed()).second) {
        throw Error(Code::data, "a map has the key {} twice", sql_literal(entries[i], result_.key()));
      }
    }
  }

  HigherOrder function_;
  ClosedLambda lambda_;
  std::vector<Parameter> parameters_;
  SqlType result_;
  Evaluator body_;
  std::span<const Vector> captured_;
};

}  // namespace

FunctionPtr running_lambda(HigherOrder function, const ClosedLambda& lambda, std::span<const SqlType> arguments,
                           SqlType result) {
  constexpr std::array names{"with",     "aggregate",  "array_sort",     "transform",        "filter",
                             "zip_with", "map_filter", "transform_keys", "transform_values", "map_zip_with"};
  const bool may_fail =
      lambda.body->may_fail || function == HigherOrder::sort || function == HigherOrder::transform_keys;
  Function made{.name = names[std::to_underlying(function)],
                .effect = lambda.body->is_random ? Effect::random
                          : may_fail             ? Effect::may_fail
                                                 : Effect::none,
                .result = Type::of(result)};
  for (const SqlType type : arguments) made.parameters.push_back({type.kind(), true});
  made.make_kernel = [=, parameters = made.parameters] {
    return std::make_unique<LambdaKernel>(function, lambda, parameters, result);
  };
  return with_recipe(std::make_shared<const Function>(std::move(made)), running_lambda, function, lambda, arguments,
                     result);
}

}  // namespace galley::sql

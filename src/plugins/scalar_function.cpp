#include <deque>

#include "data/ordering.h"
#include "formats/sql_text.h"
#include "functions/sql_casts.h"
#include "plugins/functions.h"
#include "plugins/values.h"
#include "spi/foreign_code.h"
#include "spi/scalar.h"

namespace galley {
namespace {

struct Scalar {
  std::string owner;
  plugin::detail::ScalarCode code;
  std::vector<Parameter> parameters;
  ResultBounds bounds;
};

class PluginKernel final : public Kernel {
 public:
  explicit PluginKernel(std::shared_ptr<const Scalar> scalar)
      : scalar_(std::move(scalar)),
        loop_(guarded(scalar_->owner, [&] { return scalar_->code.loop; })),
        has_bounds_(!scalar_->bounds.least.is_null() || !scalar_->bounds.greatest.is_null()),
        cells_(scalar_->parameters.size()),
        result_(scalar_->code.result.type) {
    for (const auto& parameter : scalar_->code.parameters) arguments_.emplace_back(parameter.type);
  }

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    ResultVector results(scalar_->code.result.type, rows);
    const auto called = scalar_detail::rows_to_call(scalar_->parameters, arguments, rows);
    std::size_t row = 0;
    try {
      guarded(scalar_->owner, [&] { loop_(cells_of(arguments).data(), called.get(), rows, results, row); });
      Vector vector = results.finish(rows);
      row = has_bounds_ ? first_out_of_bounds(vector) : rows;
      if (row < rows) throw broken_promise(vector.borrow(row));
      return vector;
    } catch (Error& error) {
      error.on_row(row);
      throw;
    }
  }

  Value apply(Operands arguments, Random& /*random*/) override {
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      if (arguments[i].is_null() && !scalar_->parameters[i].takes_null) return {};
      cells_[i] = arguments_[i].hold(arguments[i]);
    }
    std::size_t row = 0;
    guarded(scalar_->owner, [&] { loop_(cells_.data(), nullptr, 1, result_, row); });
    Value value = result_.take();
    if (has_bounds_ && !value.is_null() && is_out_of_bounds<Value>(value)) throw broken_promise(value);
    return value;
  }

 private:
  template <class Cell>
  bool is_out_of_bounds(const Cell& cell) const {
    const ResultBounds& bounds = scalar_->bounds;
    return (!bounds.least.is_null() && is_less<Cell>(cell, unboxed<Cell>(bounds.least))) ||
           (!bounds.greatest.is_null() && is_less<Cell>(unboxed<Cell>(bounds.greatest), cell));
  }

  std::size_t first_out_of_bounds(const Vector& results) const {
    return visit_shared_kind(results.kind(), [&]<class Cell>() {
      std::size_t row = 0;
      while (row < results.size() && (!is_out_of_bounds(results.cells<Cell>()[row]) || results.is_null(row))) ++row;
      return row;
    });
  }

  Error broken_promise(const Value& result) const {
    return {Code::data, "{} gave {}, which is outside the bounds that it declares", scalar_->owner,
            sql_literal(result, sql_type_of(scalar_->code.result.type))};
  }

  std::shared_ptr<const Scalar> scalar_;
  /// A copy, so that a mutable lambda is one thread's.
  decltype(plugin::detail::ScalarCode::loop) loop_;
  bool has_bounds_;
  std::deque<OneCell> arguments_;
  std::vector<plugin::detail::Cells> cells_;
  OneCell result_;
};

ResultBounds bounds_of(const std::string& owner, const plugin::Bounds& declared,
                       const plugin::detail::ScalarCode& code) {
  const auto bound = [&](const plugin::Value& value) {
    // A copy owns its text.
    if (const std::optional<Value> fitting = from_plugin(value, code.result.type)) return Value(*fitting);
    throw Error(Code::usage, "{} gives {}, so {} cannot be one of its bounds", owner,
                sql_type_of(code.result.type).name(), shown(plugin::to_text(value)));
  };
  using enum ResultBounds::Trend;
  ResultBounds bounds{std::array{none, rising, falling}.at(std::to_underlying(declared.trend)), declared.argument,
                      bound(declared.least), bound(declared.greatest)};
  if (bounds.trend != none && bounds.argument >= code.parameters.size())
    throw Error(Code::usage, "{} has no argument {} for its trend; they count from 0", owner, bounds.argument);
  if (!bounds.greatest.is_null() && is_less(bounds.greatest, bounds.least))
    throw Error(Code::usage, "the least result of {} is above its greatest", owner);
  return bounds;
}

/// Null for a type that TDL has.
const FunctionPtr* reader_of(plugin::Type type) {
  using enum SqlType::Id;
  static const FunctionPtr of_binary = kernels::sql_cast(string, binary);
  static const FunctionPtr of_date = kernels::sql_cast(string, date);
  static const FunctionPtr of_timestamp = kernels::sql_cast(string, timestamp);
  if (type == plugin::Type::binary) return &of_binary;
  if (type == plugin::Type::date) return &of_date;
  return type == plugin::Type::timestamp ? &of_timestamp : nullptr;
}

}  // namespace

std::vector<Parameter> parameters_of(std::span<const plugin::detail::Parameter> declared) {
  std::vector<Parameter> parameters;
  for (const auto& [type, takes_null] : declared)
    parameters.push_back({sql_type_of(type).kind(), takes_null, reader_of(type)});
  return parameters;
}

FunctionPtr scalar_function(const std::string& owner, const plugin::Function& declared,
                            plugin::detail::ScalarCode code) {
  Function function{.name = declared.name,
                    .doc = declared.doc,
                    .effect = declared.is_volatile ? Effect::random
                              : code.may_throw     ? Effect::may_fail
                                                   : Effect::none,
                    .parameters = parameters_of(code.parameters),
                    .result = Type::of(sql_type_of(code.result.type), code.result.takes_null),
                    .bounds = bounds_of(owner, declared.bounds, code)};
  function.make_kernel =
      [scalar = std::make_shared<const Scalar>(owner, std::move(code), function.parameters, function.bounds)] {
        return std::make_unique<PluginKernel>(scalar);
      };
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace galley

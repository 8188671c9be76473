#include "functions/sql_signatures.h"

#include <algorithm>

#include "base/unicode.h"
#include "functions/sql_casts.h"
#include "spi/sql_coercion.h"

namespace galley {
namespace {

void borrow_all(std::vector<Value>& values, Operands arguments) {
  values.clear();
  for (std::size_t i = 0; i < arguments.places.size(); ++i) values.push_back(arguments[i].borrowed());
}

/// Calls a function with constants after the arguments that it is given.
class CompletingKernel final : public Kernel {
 public:
  CompletingKernel(const Function& whole, std::vector<Value> rest)
      : kernel_(whole.make_kernel()), rest_(std::move(rest)), repeated_(rest_.size()) {
    for (const Parameter& parameter : std::span(whole.parameters).last(rest_.size())) kinds_.push_back(parameter.kind);
  }

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    std::vector<Vector> all(arguments.begin(), arguments.end());
    for (std::size_t i = 0; i < rest_.size(); ++i) {
      if (repeated_[i].size() <= rows) repeated_[i] = Vector::repeating(kinds_[i], rest_[i], rows + 1);
      all.push_back(repeated_[i].slice(0, rows));
    }
    return kernel_->run(all, rows, random);
  }

  Value apply(Operands arguments, Random& random) override {
    borrow_all(values_, arguments);
    for (const Value& value : rest_) values_.push_back(value.borrowed());
    return kernel_->call(values_, random);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::vector<Value> rest_;
  std::vector<Kind> kinds_;
  std::vector<Vector> repeated_;
  std::vector<Value> values_;
};

/// Gives a function of one argument the one of two that it wants.
class PickingKernel final : public Kernel {
 public:
  PickingKernel(const Function& function, std::size_t place) : kernel_(function.make_kernel()), place_(place) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    return kernel_->run(arguments.subspan(place_, 1), rows, random);
  }
  Value apply(Operands arguments, Random& random) override {
    return kernel_->apply({arguments.values, arguments.places.subspan(place_, 1)}, random);
  }

 private:
  std::unique_ptr<Kernel> kernel_;
  std::size_t place_;
};

class BoxedKernel final : public Kernel {
 public:
  BoxedKernel(Kind result, BoxedCode code) : result_(result), code_(std::move(code)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random&) override {
    arena_.clear();
    values_.resize(arguments.size());
    std::vector<Value> results(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t i = 0; i < arguments.size(); ++i) values_[i] = arguments[i].borrow(row);
      try {
        results[row] = code_(values_, arena_);
      } catch (Error& error) {
        error.on_row(row);
        throw;
      }
    }
    return vector_of(result_, results);
  }

  Value apply(Operands arguments, Random&) override {
    arena_.clear();
    borrow_all(values_, arguments);
    Value result = code_(values_, arena_);
    return result.is_borrowing() ? Value(result.as_string()) : result;
  }

 private:
  Kind result_;
  BoxedCode code_;
  std::vector<Value> values_;
  TextArena arena_;
};

}  // namespace

std::optional<std::string_view> constant_text(const SqlArgument& argument) {
  if (!argument.type.is(SqlType::Id::string) || !argument.constant || argument.constant->is_null()) return std::nullopt;
  return argument.constant->as_string();
}

std::optional<std::int32_t> constant_integer(const SqlArgument& argument) {
  if (!argument.type.is(SqlType::Id::integer) || !argument.constant || argument.constant->is_null())
    return std::nullopt;
  return argument.constant->as_int();
}

bool is_one_of(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](std::string_view known) { return equal_ignoring_case(name, known); });
}

Signature with_last_arguments(const Signature& signature, std::vector<Value> rest) {
  const auto& whole = std::get<FunctionPtr>(signature.function);
  std::vector<SqlType> parameters = signature.parameters;
  parameters.resize(parameters.size() - rest.size());
  Function function = *whole;
  function.parameters.resize(parameters.size());
  function.make_kernel = [whole, rest = std::move(rest)] { return std::make_unique<CompletingKernel>(*whole, rest); };
  return {std::move(parameters), std::make_shared<const Function>(std::move(function))};
}

std::vector<Signature> with_defaults(const std::vector<Signature>& signatures, const std::vector<Value>& defaults) {
  std::vector<Signature> all = signatures;
  for (const Signature& signature : signatures) {
    for (auto first = defaults.begin(); first != defaults.end(); ++first) {
      all.push_back(with_last_arguments(signature, {first, defaults.end()}));
    }
  }
  return all;
}

Signature ignoring_text(Signature signature, std::size_t place) {
  const FunctionPtr inner = std::get<FunctionPtr>(signature.function);
  const auto offset = static_cast<std::ptrdiff_t>(place);
  Function function = *inner;
  function.meaning = Meaning::other;
  function.bounds.argument = 1 - place;
  function.parameters.insert(function.parameters.begin() + offset, {.kind = Kind::string, .takes_null = true});
  function.make_kernel = [inner, place] { return std::make_unique<PickingKernel>(*inner, 1 - place); };
  signature.parameters.insert(signature.parameters.begin() + offset, SqlType::Id::string);
  signature.function = std::make_shared<const Function>(std::move(function));
  return signature;
}

Resolver refusing_fractions(Resolver resolver) {
  return [resolver = std::move(resolver)](SqlArguments arguments) {
    const auto has_fraction = [](SqlType type) { return type.is_numeric() && !type.is_integral(); };
    return std::ranges::any_of(arguments, has_fraction, &SqlArgument::type) ? std::nullopt : resolver(arguments);
  };
}

Resolver never_failing_if(std::function<bool(SqlArguments)> is_safe, Resolver resolver) {
  return [is_safe = std::move(is_safe), resolver = std::move(resolver)](SqlArguments arguments) {
    std::optional<Signature> found = resolver(arguments);
    if (found && is_safe(arguments)) {
      Function function = *std::get<FunctionPtr>(found->function);
      function.effect = Effect::none;
      found->function = std::make_shared<const Function>(std::move(function));
    }
    return found;
  };
}

Signature boxed_signature(std::vector<SqlType> parameters, SqlType result, BoxedCode code, Effect effect) {
  Function function{.effect = effect, .result = Type::of(result), .make_kernel = [result, code = std::move(code)] {
                      return std::make_unique<BoxedKernel>(result.kind(), code);
                    }};
  for (const SqlType type : parameters) function.parameters.push_back({.kind = type.kind(), .takes_null = true});
  return {std::move(parameters), std::make_shared<const Function>(std::move(function))};
}

std::vector<SqlType> types_of(SqlArguments arguments) {
  std::vector<SqlType> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &SqlArgument::type);
  return types;
}

Value required_constant(const SqlArgument& argument, SqlType type, std::string_view what) {
  if (!argument.constant || argument.constant->is_null() || !converts_implicitly(argument.type, type)) {
    throw Error(Code::script, "{} must be a constant {} that is not NULL", what, type.name());
  }
  if (argument.type == type) return *argument.constant;
  Random unused;
  return kernels::sql_cast(argument.type, type)->make_kernel()->call({&*argument.constant, 1}, unused);
}

Signature strict_signature(std::vector<SqlType> parameters, SqlType result, std::function<Value(BoxedRow)> code,
                           Effect effect) {
  const auto guarded = [code = std::move(code)](BoxedRow row, TextArena&) {
    return std::ranges::any_of(row, &Value::is_null) ? Value() : code(row);
  };
  return boxed_signature(std::move(parameters), result, guarded, effect);
}

Delegate::Delegate(const Resolver& resolver, const std::vector<SqlArgument>& arguments) {
  const Resolved signature = resolver(arguments);
  require(signature && signature->parameters == types_of(arguments), "a delegate's arguments do not fit");
  function_ = std::get<FunctionPtr>(signature->function);
}

Value Delegate::operator()(BoxedRow arguments) {
  if (!kernel_) kernel_ = function_->make_kernel();
  Random unused;
  return kernel_->call(arguments, unused);
}

Resolver taking(std::size_t fewest, std::size_t most, Resolver resolver) {
  return [=, resolver = std::move(resolver)](SqlArguments arguments) {
    return arguments.size() >= fewest && arguments.size() <= most ? resolver(arguments) : std::nullopt;
  };
}

}  // namespace galley

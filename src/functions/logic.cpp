#include "functions/operators.h"
#include "spi/function_wire.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

/// The result of `x DEFAULT y` where x has no NULLs, as it mostly has not, is x itself and needs no loop.
class OtherwiseKernel final : public Kernel {
 public:
  explicit OtherwiseKernel(std::unique_ptr<Kernel> general) : general_(std::move(general)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& random) override {
    return arguments[0].validity() ? general_->run(arguments, rows, random) : arguments[0];
  }
  Value apply(Operands arguments, Random& random) override { return general_->apply(arguments, random); }

 private:
  std::unique_ptr<Kernel> general_;
};

FunctionPtr skipping_when_no_nulls(const FunctionPtr& general) {
  Function function = *general;
  function.make_kernel = [general] { return std::make_unique<OtherwiseKernel>(general->make_kernel()); };
  return with_recipe(std::make_shared<const Function>(std::move(function)), skipping_when_no_nulls, general);
}

}  // namespace

const FunctionPtr& logical_not() {
  return once([] { return scalar({.name = "NOT"}, [](bool a) { return !a; }); });
}

const FunctionPtr& logical_and() {
  return once([] { return scalar({.name = "AND"}, [](bool a, bool b) -> bool { return a & b; }); });
}

const FunctionPtr& logical_or() {
  return once([] {
    return scalar({.name = "OR"}, [](bool a, std::optional<bool> b) -> bool { return a | b.value_or(false); });
  });
}

const FunctionPtr& logical_xor() {
  return once(
      [] { return scalar({.name = "XOR"}, [](bool a, std::optional<bool> b) { return a != b.value_or(false); }); });
}

const FunctionPtr& is_null(Kind kind) {
  return visit_kind(kind, []<class Cell>() -> const FunctionPtr& {
    return once([] {
      if constexpr (std::is_same_v<Cell, Value>) {
        return scalar({.name = "is_null"}, [](const Value& x) { return x.is_null(); });
      } else {
        return scalar({.name = "is_null"}, [](std::optional<Cell> x) { return !x.has_value(); });
      }
    });
  });
}

const FunctionPtr& when(Kind kind) {
  return visit_kind(kind, []<class Cell>() -> const FunctionPtr& {
    return once([] {
      if constexpr (std::is_same_v<Cell, Value>) {
        return scalar({.name = "?"}, [](bool condition, const Value& x) { return condition ? x.borrowed() : Value(); });
      } else {
        return scalar({.name = "?"},
                      [](bool condition, Cell x) { return condition ? std::optional(x) : std::nullopt; });
      }
    });
  });
}

const FunctionPtr& otherwise(Kind kind) {
  return visit_kind(kind, []<class Cell>() -> const FunctionPtr& {
    return once([] {
      if constexpr (std::is_same_v<Cell, Value>) {
        return scalar({.name = ":"}, [](const Value& x, const Value& y) { return (x.is_null() ? y : x).borrowed(); });
      } else {
        return skipping_when_no_nulls(
            scalar({.name = ":"}, [](std::optional<Cell> x, std::optional<Cell> y) { return x ? x : y; }));
      }
    });
  });
}

}  // namespace galley::kernels

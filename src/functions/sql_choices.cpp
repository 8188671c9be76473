#include <algorithm>
#include <cmath>

#include "data/ordering.h"
#include "functions/sql_casts.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"
#include "spi/sql_coercion.h"

// Functions that give one of their arguments, or refuse to give anything.
namespace galley {
namespace {

using enum SqlType::Id;

/// The greatest or the least of the arguments that are not NULL.
template <class Cell>
class ExtremeKernel final : public Kernel {
 public:
  explicit ExtremeKernel(bool wants_greatest) : wants_greatest_(wants_greatest) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    VectorWriter<Cell> out(rows);
    for (const Vector& argument : arguments) out.keep_texts_of(argument);
    for (std::size_t row = 0; row < rows; ++row) {
      const Cell* best = nullptr;
      for (const Vector& argument : arguments) {
        const Cell* const cell = argument.cells<Cell>() + row;
        if (!argument.is_null(row) && (!best || beats(*cell, *best))) best = cell;
      }
      if (best) {
        out[row] = *best;
      } else {
        out.set_null(row);
      }
    }
    return out.finish();
  }

  Value apply(Operands arguments, Random& /*random*/) override {
    Value best;
    for (std::size_t i = 0; i < arguments.places.size(); ++i) {
      if (!arguments[i].is_null() && (best.is_null() || beats(arguments[i], best))) best = arguments[i];
    }
    return best;
  }

 private:
  bool beats(const auto& a, const auto& b) const { return wants_greatest_ ? is_less(b, a) : is_less(a, b); }

  bool wants_greatest_;
};

/// One that is a constant, in the cells of the type. NULL if there is none whose cast is sure to succeed.
Value constant_among(SqlArguments arguments, SqlType type) {
  for (const SqlArgument& argument : arguments) {
    const FunctionPtr cast = argument.constant && !type.is_nested() ? kernels::sql_cast(argument.type, type) : nullptr;
    Random unused;
    if (cast && cast->effect == Effect::none) return cast->make_kernel()->call({&*argument.constant, 1}, unused);
  }
  return {};
}

Resolver extreme_argument(const char* name, bool wants_greatest) {
  return [=](SqlArguments arguments) -> std::optional<Signature> {
    const std::optional<SqlType> type = common_type(types_of(arguments));
    if (arguments.size() < 2 || !type || !has_order(*type)) return std::nullopt;
    const auto make_kernel = [kind = type->kind(), wants_greatest] {
      return visit_sql_kind(kind, [&]<class Cell>() -> std::unique_ptr<Kernel> {
        return std::make_unique<ExtremeKernel<Cell>>(wants_greatest);
      });
    };
    ResultBounds bounds;
    (wants_greatest ? bounds.least : bounds.greatest) = constant_among(arguments, *type);
    return Signature{{*type},
                     std::make_shared<const Function>(Function{.name = name,
                                                               .parameters = {{type->kind(), true}},
                                                               .variadic = true,
                                                               .result = Type::of(*type),
                                                               .make_kernel = make_kernel,
                                                               .bounds = bounds})};
  };
}

Resolver unless_nan() {
  const auto choose = [](double x, std::optional<double> other) { return std::isnan(x) ? other : x; };
  return [for_floats = signature({real, real}, real, choose),
          for_doubles = one_of({signature({double_precision, double_precision}, double_precision, choose)})](
             SqlArguments arguments) {
    const bool are_floats = arguments.size() == 2 && common_type(arguments[0].type, arguments[1].type) == real;
    return are_floats ? for_floats : for_doubles(arguments);
  };
}

/// Of the type VOID.
using Nothing = std::optional<bool>;
using Message = std::optional<std::string_view>;

Nothing raise_error(Message message) { throw Error(Code::data, "{}", message.value_or("NULL")); }

}  // namespace

void add_sql_choices(Registry& registry) {
  registry.add({{"greatest"},
                "greatest(a, b, ...): the greatest of those that are not NULL.",
                {"greatest(1, NULL, 3)", "3"},
                extreme_argument("greatest", true)});
  registry.add({{"least"},
                "least(a, b, ...): the least of those that are not NULL.",
                {"least(1, NULL, 3)", "1"},
                extreme_argument("least", false)});
  registry.add(
      {{"isnan"},
       "isnan(x): whether x is NaN. False for NULL.",
       {"isnan(sqrt(-1))", "true"},
       one_of({signature({double_precision}, boolean, [](std::optional<double> x) { return x && std::isnan(*x); })})});
  registry.add(
      {{"nanvl"}, "nanvl(x, other): x, or the other if x is NaN.", {"nanvl(sqrt(-1), 0)", "0.0"}, unless_nan()});
  registry.add(
      {{"raise_error"},
       "raise_error(message): ends the query with that error.",
       {"if(1 < 2, 'fine', raise_error('broken'))", "fine"},
       one_of({signature({string}, null, [](Message message) { return raise_error(message); }, Effect::may_fail)})});

  const auto check = [](std::optional<bool> holds, Message message) {
    return holds.value_or(false) ? Nothing() : raise_error(message);
  };
  const auto check_plainly = [check](std::optional<bool> holds) {
    return check(holds, "the condition of assert_true is not true");
  };
  registry.add({{"assert_true"},
                "assert_true(condition[, message]): NULL if the condition is true, or else an error.",
                {"assert_true(1 < 2) IS NULL", "true"},
                one_of({signature({boolean}, null, check_plainly, Effect::may_fail),
                        signature({boolean, string}, null, check, Effect::may_fail)})});
}

}  // namespace galley

#include "functions/sql_logic.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "data/ordering.h"
#include "functions/operators.h"
#include "spi/function_wire.h"
#include "spi/sql_scalar.h"

namespace galley::kernels {
namespace {

using Id = SqlType::Id;
using LogicLoop = Vector (*)(std::span<const Vector> arguments, std::size_t rows);

/// A kernel with a loop of its own for vectors, which needs no branch for NULLs.
class LoopKernel final : public Kernel {
 public:
  LoopKernel(LogicLoop loop, std::unique_ptr<Kernel> by_row) : loop_(loop), by_row_(std::move(by_row)) {}

  Vector run(std::span<const Vector> arguments, std::size_t rows, Random& /*random*/) override {
    return loop_(arguments, rows);
  }
  Value apply(Operands arguments, Random& random) override { return by_row_->apply(arguments, random); }

 private:
  LogicLoop loop_;
  std::unique_ptr<Kernel> by_row_;
};

FunctionPtr with_loop(const FunctionPtr& by_row, LogicLoop loop) {
  Function function = *by_row;
  function.make_kernel = [by_row, loop] { return std::make_unique<LoopKernel>(loop, by_row->make_kernel()); };
  return with_recipe(std::make_shared<const Function>(std::move(function)), with_loop, by_row, loop);
}

/// What `make` gives for a type, made once for each.
template <class Make>
const FunctionPtr& once_for(SqlType type, Make make) {
  static std::mutex mutex;
  static std::map<SqlType, FunctionPtr> made;
  const std::scoped_lock lock(mutex);
  FunctionPtr& function = made[type];
  if (!function) function = make();
  return function;
}

/// An argument that may be NULL.
template <class Cell>
using Nullable = std::conditional_t<std::is_same_v<Cell, Value>, Value, std::optional<Cell>>;

bool is_absent(const Value& value) { return value.is_null(); }
template <class Cell>
bool is_absent(const std::optional<Cell>& cell) {
  return !cell;
}
Value content(const Value& value) { return value.borrowed(); }
template <class Cell>
const Cell& content(const std::optional<Cell>& cell) {
  return *cell;
}

template <Meaning meaning, class Cell>
bool holds_in_sql(const Cell& a, const Cell& b) {
  if constexpr (meaning == Meaning::equal) return is_equal(a, b);
  if constexpr (meaning == Meaning::not_equal) return !is_equal(a, b);
  if constexpr (meaning == Meaning::less) return is_less(a, b);
  if constexpr (meaning == Meaning::less_or_equal) return !is_less(b, a);
  if constexpr (meaning == Meaning::greater) return is_less(b, a);
  if constexpr (meaning == Meaning::greater_or_equal) return !is_less(a, b);
}

template <Meaning meaning, class Cell>
Vector compare_cells(std::span<const Vector> arguments, std::size_t rows) {
  VectorWriter<bool> out(rows);
  bool* __restrict const results = out.cells();
  const Cell* const a = arguments[0].cells<Cell>();
  const Cell* const b = arguments[1].cells<Cell>();
  for (std::size_t row = 0; row < rows; ++row) results[row] = holds_in_sql<meaning>(a[row], b[row]);
  for (const Vector& argument : arguments) {
    const bool* const given = argument.validity();
    if (!given) continue;
    std::transform(given, given + rows, out.validity(), out.validity(), std::bit_and());
    std::transform(given, given + rows, results, results, std::bit_and());
  }
  return out.finish();
}

template <Meaning meaning, class Cell>
const FunctionPtr& comparison(const char* sign) {
  return once([sign] {
    if constexpr (std::is_same_v<Cell, Value>) {
      const auto compare = [](const Value& a, const Value& b) {
        return a.is_null() || b.is_null() ? std::nullopt : std::optional(holds_in_sql<meaning>(a, b));
      };
      return returning(scalar({.name = sign}, compare), Id::boolean, meaning);
    } else {
      const FunctionPtr by_row = scalar({.name = sign}, [](Cell a, Cell b) { return holds_in_sql<meaning>(a, b); });
      return returning(with_loop(by_row, compare_cells<meaning, Cell>), Id::boolean, meaning);
    }
  });
}

/// `deciding` is the operand that settles the result alone: FALSE for AND, TRUE for OR.
template <bool deciding>
Vector connect(std::span<const Vector> arguments, std::size_t rows) {
  VectorWriter<bool> out(rows);
  const bool* const a = arguments[0].cells<bool>();
  const bool* const b = arguments[1].cells<bool>();
  // The cell of a NULL is false, which is right for the result's cell in both.
  std::transform(a, a + rows, b, out.cells(), [](bool x, bool y) -> bool { return deciding ? x | y : x & y; });
  const bool* const has_a = arguments[0].validity();
  const bool* const has_b = arguments[1].validity();
  if (has_a || has_b) {
    bool* const valid = out.validity();
    for (std::size_t row = 0; row < rows; ++row) {
      const bool x = !has_a || has_a[row];
      const bool y = !has_b || has_b[row];
      valid[row] = (x & y) | (x & (a[row] == deciding)) | (y & (b[row] == deciding));
    }
  }
  return out.finish();
}

template <bool deciding>
FunctionPtr connective(const char* name, Meaning meaning) {
  const auto by_row = [](std::optional<bool> a, std::optional<bool> b) -> std::optional<bool> {
    if (a == deciding || b == deciding) return deciding;
    return a && b ? std::optional(!deciding) : std::nullopt;
  };
  return returning(with_loop(scalar({.name = name}, by_row), connect<deciding>), Id::boolean, meaning);
}

template <class Cell>
FunctionPtr membership(const std::shared_ptr<const std::vector<Value>>& values) {
  std::vector<Cell> sorted;
  for (const Value& value : *values) {
    if (!value.is_null()) sorted.push_back(unboxed<Cell>(value));
  }
  const bool has_null = sorted.size() < values->size();
  std::sort(sorted.begin(), sorted.end(), [](const Cell& a, const Cell& b) { return is_less(a, b); });
  // `values` is captured for its texts, which the cells point at.
  return scalar({.name = "IN"}, [values, sorted, has_null](const Cell& x) -> std::optional<bool> {
    constexpr std::size_t few = 12;
    if constexpr (std::is_same_v<Cell, Value>) {
      if (x.is_null()) return std::nullopt;
    }
    bool found = false;
    if (sorted.size() > few) {
      found = std::binary_search(sorted.begin(), sorted.end(), x, is_less<Cell>);
    } else {
      for (const Cell& member : sorted) found |= is_equal(x, member);
    }
    return found || !has_null ? std::optional(found) : std::nullopt;
  });
}

}  // namespace

const FunctionPtr& sql_compare(Meaning meaning, Kind kind) {
  return visit_sql_kind(kind, [meaning]<class Cell>() -> const FunctionPtr& {
    switch (meaning) {
      case Meaning::equal:
        return comparison<Meaning::equal, Cell>("=");
      case Meaning::not_equal:
        return comparison<Meaning::not_equal, Cell>("<>");
      case Meaning::less:
        return comparison<Meaning::less, Cell>("<");
      case Meaning::less_or_equal:
        return comparison<Meaning::less_or_equal, Cell>("<=");
      case Meaning::greater:
        return comparison<Meaning::greater, Cell>(">");
      case Meaning::greater_or_equal:
        return comparison<Meaning::greater_or_equal, Cell>(">=");
      default:
        return once([] {
          const auto same = [](const Nullable<Cell>& a, const Nullable<Cell>& b) {
            return is_absent(a) || is_absent(b) ? is_absent(a) && is_absent(b) : is_equal(content(a), content(b));
          };
          return returning(scalar({.name = "<=>"}, same), Id::boolean, Meaning::same);
        });
    }
  });
}

FunctionPtr sql_in(Kind kind, std::vector<Value> values) {
  const auto kept = std::make_shared<const std::vector<Value>>(std::move(values));
  Function function = *visit_sql_kind(kind, [&]<class Cell>() { return membership<Cell>(kept); });
  function.constants = *kept;
  function.result = Type::of(Id::boolean, kind == Kind::any || std::ranges::any_of(*kept, &Value::is_null));
  function.meaning = Meaning::in_list;
  return with_recipe(std::make_shared<const Function>(std::move(function)), sql_in, kind, *kept);
}

const FunctionPtr& sql_and() {
  return once([] { return connective<false>("AND", Meaning::conjunction); });
}

const FunctionPtr& sql_or() {
  return once([] { return connective<true>("OR", Meaning::disjunction); });
}

const FunctionPtr& sql_not() {
  return once([] { return returning(logical_not(), Id::boolean, Meaning::negation); });
}

const FunctionPtr& sql_is_null(Kind kind) {
  return visit_kind(kind, []<class Cell>() -> const FunctionPtr& {
    return once([] { return returning(is_null(cell_kind<Cell>), Id::boolean, Meaning::is_null); });
  });
}

const FunctionPtr& sql_is_true() {
  return once([] {
    const auto is_true = [](std::optional<bool> x) { return x.value_or(false); };
    return returning(scalar({.name = "is_true"}, is_true), Id::boolean, Meaning::is_true);
  });
}

const FunctionPtr& sql_if(SqlType type) {
  return once_for(type, [type] {
    return visit_sql_kind(type.kind(), [type]<class Cell>() {
      const auto choose = [](std::optional<bool> condition, const Nullable<Cell>& x, const Nullable<Cell>& y) {
        return condition.value_or(false) ? x : y;
      };
      return returning(scalar({.name = "if"}, choose), type, Meaning::choice);
    });
  });
}

const FunctionPtr& sql_coalesce(SqlType type) {
  return once_for(type, [type] {
    Function function = *returning(otherwise(type.kind()), type, Meaning::fallback);
    function.name = "coalesce";
    return std::make_shared<const Function>(std::move(function));
  });
}

bool needs_normalizing(SqlType type) {
  return type.is_floating() || std::ranges::any_of(type.members(), needs_normalizing, &SqlType::Member::type);
}

const FunctionPtr& sql_normalize(SqlType type) {
  return once_for(type, [type] {
    return returning(type.is_floating() ? scalar({.name = "normalize"}, [](double x) { return x + 0.0; })
                                        : scalar({.name = "normalize"}, [](const Value& x) { return normalized(x); }),
                     type, Meaning::widening);
  });
}

}  // namespace galley::kernels

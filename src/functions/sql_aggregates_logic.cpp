// The aggregates of conditions and of bits.
#include "functions/accumulators.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using Id = SqlType::Id;

struct CountIf {
  using State = std::int64_t;

  void add(State& state, bool holds) const { state += holds; }
  void merge(State& state, State later) const { state += later; }
  std::optional<std::int64_t> finish(State state) const { return state; }
};

/// All three are kept, which costs less than a choice for each row would.
struct Bits {
  std::int64_t in_all = -1;
  std::int64_t in_any = 0;
  std::int64_t parity = 0;
};

template <class Cell>
struct Combining {
  using State = Bits;

  void add(State& state, Cell value) const { merge(state, {value, value, value}); }
  void merge(State& state, const State& later) const {
    state = {state.in_all & later.in_all, state.in_any | later.in_any, state.parity ^ later.parity};
  }
  std::optional<Cell> finish(const State& state) const {
    const bool has_no_value = (state.in_all & ~state.in_any) != 0;
    return has_no_value ? std::nullopt : std::optional(static_cast<Cell>(state.*result));
  }

  std::int64_t Bits::* result;
};

template <class Cell>
Signature combining(SqlType type, std::int64_t Bits::* result) {
  return {{type}, kernels::folding("", Type::of(type), Combining<Cell>{result})};
}

Resolver of_integers(std::int64_t Bits::* result) {
  return refusing_fractions(
      one_of({combining<std::int32_t>(Id::integer, result), combining<std::int64_t>(Id::bigint, result),
              combining<std::int32_t>(Id::smallint, result), combining<std::int32_t>(Id::tinyint, result)}));
}

}  // namespace

void add_sql_logic_aggregates(Registry& registry) {
  const std::string rows = " FROM VALUES (3), (NULL), (6) AS t(x)";
  add_aggregate(registry, {"count_if"}, "count_if(condition): the number of rows in which it is true.",
                {"count_if(x > 4)" + rows, "1"},
                one_of({{{Id::boolean}, kernels::folding("", Type::of(Id::bigint, false), CountIf())}}));
  add_aggregate(registry, {"bool_and", "every"}, "bool_and(condition): whether it is true wherever it is not NULL.",
                {"bool_and(x > 4)" + rows, "false"}, one_of({combining<bool>(Id::boolean, &Bits::in_all)}));
  add_aggregate(registry, {"bool_or", "any", "some"}, "bool_or(condition): whether it is true in any row.",
                {"bool_or(x > 4)" + rows, "true"}, one_of({combining<bool>(Id::boolean, &Bits::in_any)}));
  add_aggregate(registry, {"bit_and"}, "bit_and(x): the bits that are set in all of the integers.",
                {"bit_and(x)" + rows, "2"}, of_integers(&Bits::in_all));
  add_aggregate(registry, {"bit_or"}, "bit_or(x): the bits that are set in any of the integers.",
                {"bit_or(x)" + rows, "7"}, of_integers(&Bits::in_any));
  add_aggregate(registry, {"bit_xor"}, "bit_xor(x): the bits that are set in an odd number of the integers.",
                {"bit_xor(x)" + rows, "5"}, of_integers(&Bits::parity));
}

}  // namespace galley

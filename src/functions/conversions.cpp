#include "base/number_text.h"
#include "base/unicode.h"
#include "data/value_text.h"
#include "functions/bounds.h"
#include "functions/operators.h"
#include "spi/scalar.h"

namespace galley::kernels {
namespace {

const FunctionPtr& visit_numeric(Kind kind, auto visitor) {
  require(is_numeric(kind), "a numeric conversion of another kind");
  if (kind == Kind::int32) return visitor.template operator()<std::int32_t>();
  if (kind == Kind::int64) return visitor.template operator()<std::int64_t>();
  if (kind == Kind::float64) return visitor.template operator()<double>();
  return visitor.template operator()<Number>();
}

}  // namespace

const FunctionPtr& widen(Kind from, Kind to) {
  if (to == Kind::number) {
    return visit_numeric(from, []<class Cell>() -> const FunctionPtr& {
      return once([] { return scalar({.name = "widen"}, [](Cell cell) { return Number(cell); }); });
    });
  }
  return visit_tdl_kind(from, []<class Cell>() -> const FunctionPtr& {
    return once([] { return scalar({.name = "box"}, [](const Cell& cell) { return boxed(cell); }); });
  });
}

const FunctionPtr& cast(Kind from, Kind to) {
  return visit_numeric(from, [to]<class Cell>() -> const FunctionPtr& {
    if (to == Kind::int32) {
      // A Long wraps.
      constexpr bool rises = std::is_same_v<Cell, double>;
      return once([] {
        return scalar({.name = "INT", .bounds = rises ? rising() : ResultBounds()},
                      [](Cell cell) { return Number(cell).to_int(); });
      });
    }
    if (to == Kind::int64) {
      return once([] {
        return scalar({.name = "LONG", .bounds = rising()}, [](Cell cell) { return Number(cell).to_long(); });
      });
    }
    return once([] {
      return scalar({.name = "DOUBLE", .bounds = rising()}, [](Cell cell) { return Number(cell).to_double(); });
    });
  });
}

const FunctionPtr& number(Kind from) {
  if (from == Kind::string) {
    return once([] { return scalar({.name = "number"}, [](std::string_view text) { return parse_number(text); }); });
  }
  return once([] { return scalar({.name = "number"}, [](const Value& value) { return number_of(value); }); });
}

const FunctionPtr& required_number(bool null_fails) {
  static const Declaration declaration{.name = "required_number", .effect = Effect::may_fail};
  if (null_fails) {
    return once([] { return scalar(declaration, [](const Value& value) { return galley::required_number(value); }); });
  }
  return once([] {
    return scalar(declaration, [](const Value& value) {
      return value.is_null() ? std::nullopt : std::optional(galley::required_number(value));
    });
  });
}

const FunctionPtr& checked_number() {
  return once([] {
    return scalar({.name = "checked", .effect = Effect::may_fail},
                  [](std::optional<Number> number, std::string_view text) {
                    return number ? *number : galley::required_number(Value::borrowing(text));
                  });
  });
}

const FunctionPtr& text(Kind from) {
  static const Declaration declaration{.name = "STRING"};
  if (from == Kind::boolean) {
    return once(
        [] { return scalar(declaration, [](bool cell) { return std::string_view(cell ? "true" : "false"); }); });
  }
  if (from == Kind::any) {
    return once([] {
      return scalar(declaration, [](TextArena& arena, const Value& value) -> std::optional<std::string_view> {
        if (value.is_null()) return std::nullopt;
        if (value.is_string()) return value.as_string();
        if (value.is_number()) return arena.finish(write_number(arena.begin(number_text_room), value.as_number()));
        return arena.copy(text_of(value));
      });
    });
  }
  return visit_numeric(from, []<class Cell>() -> const FunctionPtr& {
    return once([] {
      return scalar(declaration, [](TextArena& arena, Cell cell) {
        return arena.finish(write_number(arena.begin(number_text_room), cell));
      });
    });
  });
}

const FunctionPtr& truth(Kind from) {
  if (from == Kind::string) {
    return once([] { return scalar({.name = "BOOL"}, [](std::string_view text) { return galley::truth(text); }); });
  }
  return once([] {
    return scalar({.name = "BOOL"}, [](const Value& value) {
      return value.is_null() ? std::nullopt : std::optional(galley::truth(value));
    });
  });
}

const FunctionPtr& concatenate() {
  return once([] {
    return scalar({.name = "||"}, [](TextArena& arena, std::string_view a, std::string_view b) {
      const std::string_view both = arena.finish(copy_text(copy_text(arena.begin(a.size() + b.size()), a), b));
      return b.starts_with('\xED') ? arena.copy(with_pairs_joined(both)) : both;
    });
  });
}

}  // namespace galley::kernels

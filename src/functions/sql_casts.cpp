#include "functions/sql_casts.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/number_text.h"
#include "base/unicode.h"
#include "data/recipes.h"
#include "formats/sql_geometry.h"
#include "formats/sql_text.h"
#include "formats/sql_time.h"
#include "functions/bounds.h"
#include "functions/sql_library.h"
#include "functions/sql_number_casts.h"
#include "spi/sql_scalar.h"

namespace galley::kernels {
namespace {

using enum SqlType::Id;

/// Whether a text that a cast refused has the right form, so that its size is at fault.
bool is_well_formed(std::string_view text, SqlType to) {
  text = trimmed(text);
  const std::string_view digits = text.substr(text.starts_with('-') || text.starts_with('+'));
  if (digits.empty() || !is_digit(digits.back())) return false;
  if (to.is_integral()) return std::ranges::all_of(digits, is_digit);
  return to.is(decimal) && parse_sql_double(text);
}

Operation cast_operation(SqlType from, SqlType to, bool gives_null) {
  if (gives_null) return {"TRY_CAST AS " + to.name(), {from}, to, nullptr, true};
  return {"CAST AS " + to.name(), {from}, to, [from, to](std::span<const Value> arguments) {
            const bool is_malformed = from.is(string) && !is_well_formed(arguments[0].as_string(), to);
            throw Error(Code::data, "cannot cast the {} {} to {}: it is {}", from.name(),
                        shown_value(arguments[0], from), to.name(), is_malformed ? "malformed" : "out of range")
                .hint("TRY_CAST gives NULL for such a value");
          }};
}

template <class Cell>
FunctionPtr writing(const Operation& cast, auto write) {
  return function_of(cast.certain(), [write](Cell cell, TextArena& arena) {
    return arena.finish(write(arena.begin(sql_text_room), cell));
  });
}

FunctionPtr to_text(const Operation& cast) {
  const SqlType from = cast.parameters[0];
  switch (from.id()) {
    case boolean:
      return function_of(cast.certain(), [](bool x) { return std::string_view(x ? "true" : "false"); });
    case tinyint:
    case smallint:
    case integer:
      return writing<std::int32_t>(cast, [](char* out, std::int32_t x) { return write_number(out, x); });
    case bigint:
      return writing<std::int64_t>(cast, [](char* out, std::int64_t x) { return write_number(out, x); });
    case real:
      return writing<double>(cast, [](char* out, double x) { return write_number(out, static_cast<float>(x)); });
    case double_precision:
      return writing<double>(cast, [](char* out, double x) { return write_number(out, x); });
    case decimal:
      return visit_whole(from, [&]<class Cell>() {
        return writing<Cell>(cast, [scale = from.scale()](char* out, Cell x) { return write_decimal(out, x, scale); });
      });
    case date:
      return writing<std::int32_t>(cast, write_date);
    case timestamp:
    case timestamp_ntz:
      return writing<std::int64_t>(cast, write_timestamp);
    case year_month_interval:
    case day_time_interval:
      return visit_whole(from, [&]<class Cell>() {
        return function_of(cast.certain(),
                           [from](Cell x, TextArena& arena) { return arena.copy(sql_text(boxed(x), from)); });
      });
    case geometry:
      return returning(
          scalar({.name = cast.name}, [](std::string_view wkb) { return sql_text(Value::borrowing(wkb), geometry); }),
          string);
    default:
      const auto print = [from](const Value& x, TextArena& arena) {
        return x.is_null() ? std::nullopt : std::optional(arena.copy(sql_text(x, from)));
      };
      return returning(scalar({.name = cast.name}, print), string);
  }
}

/// `parse` gives a whole number, which may be beyond the type.
FunctionPtr reading_whole(const Operation& cast, auto parse) {
  return visit_whole(cast.result, [&]<class Cell>() {
    return function_of(cast, [parse, allowed = Bounds(cast.result)](std::string_view text) {
      return allowed.checked<Cell>(std::optional<Int128>(parse(text)));
    });
  });
}

FunctionPtr from_text(const Operation& cast) {
  using Text = std::string_view;
  const SqlType to = cast.result;
  if (to.is(boolean)) return function_of(cast, [](Text text) { return parse_sql_boolean(text); });
  if (to.is_integral()) return reading_whole(cast, [](Text text) { return parse_sql_integer(text); });
  if (to.is(real)) return function_of(cast, [](Text text) { return parse_sql_float(text); });
  if (to.is(double_precision)) return function_of(cast, [](Text text) { return parse_sql_double(text); });
  if (to.is(decimal)) {
    return reading_whole(cast, [precision = to.precision(), scale = to.scale()](Text text) {
      return parse_decimal(text, precision, scale);
    });
  }
  if (to.is(date)) return function_of(cast, [](Text text) { return parse_date(text); });
  if (to.is_timestamp()) {
    return function_of(cast, [uses_zone = to.is(timestamp)](Text text) { return parse_timestamp(text, uses_zone); });
  }
  return to.is_interval() ? reading_whole(cast, [to](Text text) { return parse_interval(text, to); }) : nullptr;
}

class NullKernel final : public Kernel {
 public:
  explicit NullKernel(Kind kind) : kind_(kind) {}

  Vector run(std::span<const Vector> /*arguments*/, std::size_t rows, Random& /*random*/) override {
    return Vector::repeating(kind_, {}, rows);
  }
  Value apply(Operands /*arguments*/, Random& /*random*/) override { return {}; }

 private:
  Kind kind_;
};

FunctionPtr from_void(const Operation& cast) {
  return std::make_shared<const Function>(
      Function{.name = cast.name,
               .parameters = {{Kind::boolean}},
               .result = Type::of(cast.result),
               .make_kernel = [kind = cast.result.kind()] { return std::make_unique<NullKernel>(kind); }});
}

FunctionPtr between_nested(const Operation& cast) {
  const std::span<const SqlType::Member> from = cast.parameters[0].members();
  const std::span<const SqlType::Member> to = cast.result.members();
  if (cast.parameters[0].id() != cast.result.id() || from.size() != to.size()) return nullptr;
  std::vector<FunctionPtr> parts;
  parts.reserve(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) parts.push_back(sql_cast(from[i].type, to[i].type, cast.gives_null));
  if (std::ranges::contains(parts, nullptr)) return nullptr;
  // A key cannot be NULL.
  if (cast.result.is(map) && parts[0]->result.nullable && !from[0].type.is(null) && !from[0].type.is_nested()) {
    return nullptr;
  }
  if (std::ranges::all_of(parts, [](const FunctionPtr& part) { return part->meaning == Meaning::relabel; })) {
    return relabeling(cast);
  }
  const bool may_fail = std::ranges::contains(parts, Effect::may_fail, &Function::effect);
  auto convert = [parts, kernels = std::vector<std::shared_ptr<Kernel>>()](const Value& whole, Random& random) mutable {
    if (whole.is_null()) return Value();
    while (kernels.size() < parts.size()) kernels.push_back(parts[kernels.size()]->make_kernel());
    std::vector<Value> items;
    items.reserve(whole.items().size());
    for (const Value& item : whole.items()) {
      items.push_back(kernels[items.size() % kernels.size()]->call({&item, 1}, random));
    }
    return Value::array(std::move(items));
  };
  return returning(scalar({.name = cast.name, .effect = may_fail ? Effect::may_fail : Effect::none}, convert),
                   cast.result);
}

/// From WKT or WKB.
FunctionPtr to_geometry(const Operation& cast) {
  const auto convert = [parse = cast.parameters[0].is(string) ? parse_wkt : parse_wkb,
                        gives_null = cast.gives_null](std::string_view source) -> std::optional<std::string> {
    try {
      return checked_wkb(parse(source));
    } catch (const Error&) {
      if (gives_null) return std::nullopt;
      throw;
    }
  };
  return returning(scalar({.name = cast.name, .effect = cast.gives_null ? Effect::none : Effect::may_fail}, convert),
                   geometry);
}

FunctionPtr make_cast(SqlType from, SqlType to, bool gives_null) {
  const Operation cast = cast_operation(from, to, gives_null);
  if (to.is(geometry) && (from.is(string) || from.is(binary))) return to_geometry(cast);
  if (from.is(geometry) && to.is(string)) return to_text(cast);
  if (from == to || (from.kind() == Kind::string && to.kind() == Kind::string)) return relabeling(cast);
  if (from.is(null)) return from_void(cast);
  if (to.is(string)) return to_text(cast);
  if (from.is(string)) return from_text(cast);
  if (from.is_nested()) return between_nested(cast);
  const FunctionPtr function = number_cast(cast);
  return function && !to.is(boolean) ? with_bounds(function, rising()) : function;
}

}  // namespace

FunctionPtr sql_cast(SqlType from, SqlType to, bool gives_null) {
  // The cast of a nested type asks for those of its members.
  static std::recursive_mutex mutex;
  static std::map<std::tuple<SqlType, SqlType, bool>, FunctionPtr> made;
  const std::scoped_lock lock(mutex);
  FunctionPtr& cast = made[{from, to, gives_null}];
  if (cast) return cast;
  cast = make_cast(from, to, gives_null);
  if (cast) cast = with_recipe(cast, sql_cast, from, to, gives_null);
  return cast;
}

}  // namespace galley::kernels

namespace galley {

void add_sql_casts(Registry& registry) {
  using enum SqlType::Id;
  const auto add = [&](const std::string& name, SqlType to, const char* argument, const char* result) {
    const auto resolve = [to](SqlArguments arguments) -> std::optional<Signature> {
      const FunctionPtr cast = arguments.size() == 1 ? kernels::sql_cast(arguments[0].type, to) : nullptr;
      return cast ? std::optional(Signature{{arguments[0].type}, cast}) : std::nullopt;
    };
    registry.add(SqlFunction{{name},
                             formatted("{}(x): the same as CAST(x AS {}).", name, to.name()),
                             {formatted("{}({})", name, argument), result},
                             resolve});
  };
  add("boolean", boolean, "'yes'", "true");
  add("tinyint", tinyint, "'12'", "12");
  add("smallint", smallint, "'12'", "12");
  add("int", integer, "12.7", "12");
  add("bigint", bigint, "'12'", "12");
  add("float", real, "'1.5'", "1.5");
  add("double", double_precision, "12", "12.0");
  add("decimal", decimal, "12.7", "13");
  add("string", string, "12.50", "12.50");
  add("binary", binary, "'ab'", "ab");
  add("date", date, "'2024-5-1'", "2024-05-01");
  add("timestamp", timestamp, "'2024-05-01T12:00:00+02:00'", "2024-05-01 10:00:00");
}

}  // namespace galley

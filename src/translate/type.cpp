#include "translate/type.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley::translate {
namespace {

/// By `Kind`.
constexpr auto names = std::to_array<std::string_view>({"UNKNOWN", "NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT",
                                                        "BIGINT", "FLOAT", "DOUBLE", "TIMESTAMP", "STRING", "VARCHAR",
                                                        "BINARY", "DATE", "DECIMAL", "CHAR", "ARRAY", "MAP", "STRUCT"});

Kind kind_named(const sql::TypeName& type) {
  if (type.name == "INTEGER") return Kind::integer;
  if (type.name == "REAL") return Kind::float64;
  const auto* const found =
      std::ranges::find(names.begin() + std::to_underlying(Kind::boolean), names.end(), type.name);
  if (found == names.end()) throw Error(Code::script, "Impala has no type {}", type.name).at(type.span);
  return static_cast<Kind>(found - names.begin());
}

int parameter(const sql::TypeName& type, std::size_t index, int otherwise, int least, int most) {
  const int value = index < type.parameters.size() ? type.parameters[index] : otherwise;
  if (value >= least && value <= most) return value;
  const std::string_view what = index > 0 ? "scale" : type.name == "DECIMAL" ? "precision" : "length";
  throw Error(Code::script, "this {} needs a {} from {} to {}", type.name, what, least, most).at(type.span);
}

Type common_decimal(const Type& a, const Type& b) {
  const int scale = std::max(a.scale, b.scale);
  const int whole_digits = std::max(a.precision - a.scale, b.precision - b.scale);
  return Type::decimal(std::min(whole_digits + scale, max_precision), scale);
}

}  // namespace

Type::Type(Kind kind, std::vector<Field> fields) : Type(kind) {
  this->fields = std::make_shared<const std::vector<Field>>(std::move(fields));
}

Type Type::unknown(std::string whose) { return {Kind::unknown, {Field{std::move(whose)}}}; }

Type type_of(const sql::TypeName& name) {
  const Kind kind = kind_named(name);
  switch (kind) {
    case Kind::decimal: {
      const int precision = parameter(name, 0, 9, 1, max_precision);
      return Type::decimal(precision, parameter(name, 1, 0, 0, precision));
    }
    case Kind::character:
      return {kind, parameter(name, 0, 0, 1, 255)};
    case Kind::varchar:
      return name.parameters.empty() ? Type(Kind::string) : Type(kind, parameter(name, 0, 0, 1, 65535));
    case Kind::array:
      return {kind, {Field{"item", type_of(name.members[0])}}};
    case Kind::map:
      return {kind, {Field{"key", type_of(name.members[0])}, Field{"value", type_of(name.members[1])}}};
    case Kind::structure: {
      std::vector<Field> fields;
      fields.reserve(name.members.size());
      for (const sql::TypeName& member : name.members)
        fields.push_back({lower_cased(member.field.text), type_of(member)});
      return {kind, std::move(fields)};
    }
    default:
      if (!name.parameters.empty()) throw Error(Code::script, "{} takes no length", name.name).at(name.span);
      return kind;
  }
}

std::string name_of(const Type& type) {
  const std::string_view name = names[std::to_underlying(type.kind)];
  if (type.is(Kind::decimal)) return formatted("{}({},{})", name, type.precision, type.scale);
  return type.precision > 0 ? formatted("{}({})", name, type.precision) : std::string(name);
}

Type in_spark(const Type& type) { return type.is_text() ? Kind::string : type; }

sql::TypeName spark_name(const Type& type) {
  require(type.kind > Kind::null, "a type without a name is printed");
  sql::TypeName name{std::string(names[std::to_underlying(in_spark(type).kind)])};
  if (type.is(Kind::decimal)) name.parameters = {type.precision, type.scale};
  if (!type.is_complex()) return name;
  for (const Field& field : *type.fields) {
    sql::TypeName& member = name.members.emplace_back(spark_name(field.type));
    if (type.is(Kind::structure)) member.field.text = field.name;
  }
  return name;
}

sql::TypeName declared_name(const Type& type) {
  if (type.is_text() && !type.is(Kind::string)) return {type.is(Kind::varchar) ? "VARCHAR" : "CHAR", {type.precision}};
  return spark_name(type);
}

Type as_decimal(const Type& number) {
  constexpr std::array digits_of_integers{3, 5, 10, 19};
  if (number.is_floating()) return Type::decimal(max_precision, number.is(Kind::float32) ? 9 : 17);
  if (!number.is_integer()) return number;
  return Type::decimal(digits_of_integers[std::to_underlying(number.kind) - std::to_underlying(Kind::tinyint)], 0);
}

Type as_decimal_in_spark(const Type& number) {
  return number.is(Kind::bigint) ? Type::decimal(20, 0) : as_decimal(number);
}

std::optional<Type> common_type(const Type& a, const Type& b, bool lossless) {
  if (b.kind < a.kind) return common_type(b, a, lossless);
  const auto lossy = [&](const Type& type) { return lossless ? std::nullopt : std::optional(type); };
  if (a == b || a.is(Kind::unknown)) return a;
  if (a.is(Kind::null)) return b;
  if (a.is_text() && b.is_text()) return a.is(Kind::string) ? a : Type(a.kind, std::max(a.precision, b.precision));
  if (b.is(Kind::decimal)) {
    if (a.is_floating()) return lossy(a);
    return a.is_number() ? std::optional(common_decimal(as_decimal(a), b)) : std::nullopt;
  }
  if (b.kind <= Kind::float64) return lossless && b.is(Kind::float32) && a.kind >= Kind::integer ? Kind::float64 : b;
  if (a.is(Kind::timestamp) && b.is(Kind::string)) return a;
  if (a.is(Kind::timestamp) && (b.is_text() || b.is(Kind::date))) return lossy(a);
  if ((a.is_text() && b.is(Kind::date)) || (a.is(Kind::date) && b.is_text())) return lossy(Kind::date);
  return std::nullopt;
}

}  // namespace galley::translate

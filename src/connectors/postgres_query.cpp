#include "connectors/postgres_query.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "base/joined.h"
#include "base/unicode.h"

namespace galley {
namespace {

using Base = PostgresType::Base;
using Id = SqlType::Id;
using Of = PartialAggregation::Total::Of;

/// The server hashes a list, but tries ranges one by one.
constexpr std::size_t most_points = 20'000;
constexpr std::size_t most_ranges = 100;
constexpr std::size_t coarse_ranges = 16;

std::string literal(const Value& value, SqlType type) {
  // A bare number has a type that holds it, and a bare text takes that of the other side.
  if (type.is_floating()) return postgres_literal(postgres_text(value, Id::double_precision)) + "::float8";
  if (type.is_numeric() || type.is(Id::boolean)) return postgres_text(value, type);
  return postgres_literal(postgres_text(value, type));
}

bool is_postgres_text(std::string_view text) {
  return !text.contains('\0') && find_invalid_utf8(text) == std::string_view::npos;
}

std::string as_bytewise_text(const PostgresTerm& term) {
  return term.has_our_order && !term.is_uuid ? term.sql : term.sql + (term.is_uuid ? "::text" : "") + " COLLATE \"C\"";
}

std::string as_bytes(const PostgresTerm& term) { return formatted("convert_to({}::text, 'UTF8')", term.sql); }

/// `sign` is `<` or `>`.
std::string comparison(const PostgresTerm& term, char sign, bool or_equal, const Value& value) {
  // A time that the server does not have lies between its infinity and all that it has.
  if (const int side = side_beyond_postgres(value, term.type)) or_equal = (side < 0) == (sign == '<');
  const auto compare = [&](const std::string& left, SqlType type) {
    return formatted("{} {}{} {}", left, sign, or_equal ? "=" : "", literal(value, type));
  };
  if (!term.type.is(Id::string)) return compare(term.sql, term.type);
  if (term.is_uuid && is_canonical_uuid(value.as_string())) return compare(term.sql, term.type);
  if (term.is_in_utf8 && is_postgres_text(value.as_string())) return compare(as_bytewise_text(term), term.type);
  return compare(as_bytes(term), Id::binary);
}

bool can_have(const PostgresTerm& term, const Value& value) {
  if (!term.type.is(Id::string)) return side_beyond_postgres(value, term.type) == 0;
  return term.is_uuid ? is_canonical_uuid(value.as_string()) : is_postgres_text(value.as_string());
}

std::string membership(const PostgresTerm& term, const std::vector<Value>& values) {
  // Every encoding has ASCII, but another text could be an error there.
  const bool needs_bytes =
      term.type.is(Id::string) && !term.is_in_utf8 && !std::ranges::all_of(values, is_ascii, &Value::as_string);
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const Value& value : values) items.push_back(literal(value, needs_bytes ? Id::binary : term.type));
  const std::string left = needs_bytes ? as_bytes(term) : term.as_key().sql;
  return items.size() == 1 ? left + " = " + items[0] : formatted("{} IN ({})", left, joined(items, ", "));
}

/// The cast, maybe none, after which the column's binary form is that of `wanted`. Nothing if it would not be exact.
std::optional<std::string> cast_to(SqlType wanted, const PostgresType& own) {
  const SqlType element = innermost_element(wanted), natural = own.sql_element();
  const bool is_array = wanted.is(Id::array);
  if (wanted.is(Id::string) && own.dimensions > 0) return "::text";
  if (is_array != (own.dimensions > 0)) return std::nullopt;
  const auto cast = [&](const std::string& name) { return "::" + name + (is_array ? "[]" : ""); };
  if (element.is(Id::string)) return own.base == Base::text || own.base == Base::uuid ? "" : cast("text");
  if (element == natural || (element.is(Id::decimal) && own.base == Base::numeric)) return "";
  if (element.is(Id::decimal) && natural.is_integral()) return cast("numeric");
  const bool is_number = natural.is_numeric() || own.base == Base::numeric;
  if ((element.is_integral() && !element.is(Id::tinyint) && natural.is_integral()) ||
      (element.is_floating() && is_number) || (element.is_timestamp() && natural.is_timestamp())) {
    return cast(postgres_type_name(element));
  }
  return std::nullopt;
}

}  // namespace

PostgresTerm PostgresTerm::of(const PostgresTable& table, const PostgresColumn& column, SqlType type) {
  const PostgresType& own = column.type;
  const std::optional<std::string> cast = cast_to(type, own);
  if (!cast) {
    throw Error(Code::script, "the column {} of {} is {}, and cannot be read as {}", shown(column.name), table.title,
                column.type_name, type.name());
  }
  PostgresTerm term{.name = column.name,
                    .sql = postgres_identifier(column.name),
                    .type = type,
                    .is_uuid = own.base == Base::uuid && cast->empty(),
                    .is_in_utf8 = table.is_in_utf8,
                    .is_never_null = column.is_never_null};
  const bool is_text = type.is(Id::string) && !term.is_uuid;
  term.has_our_equality = cast->empty() && !type.is_nested() && column.is_equal_by_bytes;
  term.has_our_order = term.has_our_equality && column.is_ordered_by_bytes && (!is_text || table.is_in_utf8);
  // The casts of these two differ from what they show: one adds a mask, and the other drops blanks that are no padding.
  if (is_text && own.dimensions == 0 && own.base == Base::inet) {
    term.sql = formatted("abbrev({})", term.sql);
  } else if (is_text && own.dimensions == 0 && own.base == Base::padded_text && !own.length) {
    term.sql = formatted("textin(bpcharout({}))", term.sql);
  } else {
    term.sql += *cast;
  }
  return term;
}

std::string PostgresTerm::in_our_order() const {
  return !type.is(Id::string) || is_uuid ? sql : is_in_utf8 ? as_bytewise_text(*this) : as_bytes(*this);
}

PostgresTerm PostgresTerm::as_key() const {
  PostgresTerm key = *this;
  if (type.is(Id::string) && !has_our_equality) key.sql = as_bytewise_text(*this);
  return key;
}

std::string PostgresTerm::condition(const ValueSet& values) const {
  if (values.has_every_value()) return values.has_null() ? "true" : sql + " IS NOT NULL";
  if (!is_sent_whole(values, type)) {
    return condition(type.is_nested() ? ValueSet::all().with_null(values.has_null()) : values.coarsened(coarse_ranges));
  }
  std::vector<std::string> choices;
  std::vector<Value> points;
  for (const Interval& interval : values.intervals()) {
    if (interval.is_point()) {
      if (can_have(*this, interval.low)) points.push_back(interval.low);
      continue;
    }
    std::vector<std::string> bounds;
    if (!interval.low.is_null()) bounds.push_back(comparison(*this, '>', interval.has_low, interval.low));
    if (!interval.high.is_null()) bounds.push_back(comparison(*this, '<', interval.has_high, interval.high));
    choices.push_back(joined(bounds, " AND "));
  }
  if (!points.empty()) choices.push_back(membership(*this, points));
  if (values.has_null()) choices.push_back(sql + " IS NULL");
  return choices.empty() ? "false" : choices.size() == 1 ? choices[0] : "(" + joined(choices, " OR ") + ")";
}

bool is_sent_whole(const ValueSet& values, SqlType type) {
  if (type.is_nested()) return values.intervals().empty() || values.has_every_value();
  const auto points = static_cast<std::size_t>(std::ranges::count_if(values.intervals(), &Interval::is_point));
  return points <= most_points && values.intervals().size() - points <= most_ranges;
}

bool can_total(const PartialAggregation::Total& total, SqlType field) {
  const SqlType result = total.result.sql;
  if (!result) return false;
  if (total.of == Of::count) return result.is(Id::bigint);
  if (total.of != Of::sum) return result == field && !field.is_nested();
  if (result.is(Id::decimal)) return field.is_integral() || (field.is(Id::decimal) && field.scale() <= result.scale());
  return result.is(Id::bigint) ? field.is_integral() : result.is(Id::double_precision) && field.is_numeric();
}

PostgresTerm postgres_total(const PartialAggregation::Total& total, const PostgresTerm* field) {
  const SqlType type = total.result.sql;
  const bool is_least = total.of == Of::least;
  const std::string_view extreme = is_least ? "min" : "max";
  const auto sql = [&] {
    if (total.of == Of::count) return formatted("count({})", field ? field->sql : "*");
    if (total.of == Of::sum && type.is_floating()) return formatted("sum({}::float8)", field->sql);
    if (total.of == Of::sum) return formatted("sum({})::{}", field->sql, type.is(Id::bigint) ? "bigint" : "numeric");
    if (type.is(Id::boolean)) return formatted("{}({})", is_least ? "bool_and" : "bool_or", field->sql);
    if (type.is(Id::string) && field->is_in_utf8) return formatted("{}({})", extreme, as_bytewise_text(*field));
    if (type.kind() != Kind::string) return formatted("{}({})", extreme, field->sql);
    // Older servers have no least `bytea`. Its binary form is that of a text.
    return formatted("decode({}(encode({}, 'hex') COLLATE \"C\"), 'hex')", extreme,
                     type.is(Id::string) ? as_bytes(*field) : field->sql);
  };
  return {.name = field ? field->name : "count", .sql = sql(), .type = type};
}

PostgresSelect PostgresSelect::where(std::string condition) const {
  PostgresSelect narrower = *this;
  narrower.conditions.push_back(std::move(condition));
  return narrower;
}

std::string PostgresSelect::text() const {
  const auto clause = [](const char* start, const std::vector<std::string>& parts, std::string_view separator) {
    return parts.empty() ? "" : start + joined(parts, separator);
  };
  const auto outputs = terms | std::views::transform(&PostgresTerm::sql) | std::ranges::to<std::vector>();
  constexpr std::uint64_t greatest_limit = std::numeric_limits<std::int64_t>::max();
  return "SELECT" + clause(" ", outputs, ", ") + " FROM " + table + clause(" WHERE ", conditions, " AND ") +
         clause(" GROUP BY ", groups, ", ") + clause(" ORDER BY ", order, ", ") +
         (limit ? formatted(" LIMIT {}", std::min(*limit, greatest_limit)) : "");
}

}  // namespace galley

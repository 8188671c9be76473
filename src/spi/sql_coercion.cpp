#include "spi/sql_coercion.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "formats/sql_time.h"

namespace galley {
namespace {

using enum SqlType::Id;

/// A column of WKB may come as either, so each does for the other.
bool holds_bytes(SqlType type) { return type.is(binary) || type.is(geometry); }

SqlType common_number(SqlType a, SqlType b) {
  if (a.is_floating() || b.is_floating()) return double_precision;
  if (a.is_integral() && b.is_integral()) return std::max(a.id(), b.id());
  a = as_decimal(a);
  b = as_decimal(b);
  const int scale = std::max(a.scale(), b.scale());
  const int whole_digits = std::max(a.precision() - a.scale(), b.precision() - b.scale());
  return SqlType::decimal(std::min(whole_digits + scale, SqlType::max_precision), scale);
}

std::optional<SqlType> common_with_string(SqlType other) {
  if (other.is_numeric()) return other.is_integral() ? bigint : double_precision;
  return other.is_nested() || other.is_interval() ? std::nullopt : std::optional(other);
}

std::optional<SqlType> common_nested(SqlType a, SqlType b) {
  if (a.members().size() != b.members().size()) return std::nullopt;
  std::vector<SqlType::Member> members;
  for (const auto& [left, right] : std::views::zip(a.members(), b.members())) {
    const std::optional<SqlType> type = common_type(left.type, right.type);
    if (!type) return std::nullopt;
    // Different texts can be the same number, and a map's keys must stay different.
    const bool is_key = a.is(map) && members.empty();
    if (is_key && (left.type.is(string) || right.type.is(string)) && !type->is(string)) return std::nullopt;
    members.push_back({left.name, *type});
  }
  if (a.is(structure)) return SqlType::structure(std::move(members));
  return a.is(array) ? SqlType::array(members[0].type) : SqlType::map(members[0].type, members[1].type);
}

/// Whether a column of one type can be stored in one of the other. Unlike an argument, a text is not parsed for that.
bool is_assignable(SqlType from, SqlType to) {
  if (from == to || from.is(null)) return true;
  if (from.is_nested()) {
    const auto type = &SqlType::Member::type;
    return from.id() == to.id() && std::ranges::equal(from.members(), to.members(), is_assignable, type, type);
  }
  if (to.is(string) || (holds_bytes(from) && holds_bytes(to))) return true;
  if (from.is_numeric()) return to.is_numeric();
  return is_time(from) ? is_time(to) : from.id() == to.id();
}

}  // namespace

std::optional<SqlType> common_type(SqlType a, SqlType b) {
  if (a == b || b.is(null)) return a;
  if (a.is(null)) return b;
  if (a.is_numeric() && b.is_numeric()) return common_number(a, b);
  if (a.is(string) || b.is(string)) return common_with_string(a.is(string) ? b : a);
  if (is_time(a) && is_time(b)) return a.is(timestamp) || b.is(timestamp) ? timestamp : timestamp_ntz;
  if (holds_bytes(a) && holds_bytes(b)) return binary;
  if (a.id() != b.id()) return std::nullopt;
  if (a.is_nested()) return common_nested(a, b);
  return SqlType::interval(std::min(a.first_unit(), b.first_unit()), std::max(a.last_unit(), b.last_unit()));
}

std::optional<SqlType> common_type(std::span<const SqlType> types) {
  std::optional<SqlType> common = null;
  for (const SqlType type : types) common = common.and_then([&](SqlType known) { return common_type(known, type); });
  return common;
}

bool converts_implicitly(SqlType from, SqlType to) {
  return from.is(string) ? !to.is_nested() && !to.is_interval() && !to.is(null) : is_assignable(from, to);
}

SqlType as_decimal(SqlType type) {
  static constexpr std::array digits{3, 5, 10, 20};
  if (type.is(decimal)) return type;
  return SqlType::decimal(digits.at(std::to_underlying(type.id()) - std::to_underlying(tinyint)), 0);
}

}  // namespace galley

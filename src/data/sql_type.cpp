#include "data/sql_type.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "base/error.h"
#include "data/type.h"

namespace galley {
namespace {

/// A struct of a value and itself doubles the type with each step of a query.
constexpr std::size_t max_type_parts = 2'000'000;

}  // namespace

struct SqlType::Description {
  Id id;
  Kind kind;
  std::string name;
  int precision = 0;
  int scale = 0;
  Unit first = Unit::year;
  Unit last = Unit::year;
  std::vector<Member> members;
  int depth = 0;
  std::size_t parts = 1;
};

SqlType SqlType::interned(Description description) {
  // The name alone would do, if a field's name could not hold what looks like further fields.
  std::string key = description.name;
  for (const Member& member : description.members) {
    key += formatted("|{} {}", member.name.size(), static_cast<const void*>(member.type.description_));
    description.depth = std::max(description.depth, member.type.description_->depth + 1);
    description.parts += member.type.description_->parts;
  }
  if (description.depth > max_value_depth)
    throw Error(Code::limit, "a type is nested more than {} deep", max_value_depth);
  if (description.parts > max_type_parts) throw Error(Code::limit, "a type has more than {} parts", max_type_parts);
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, Description>();
  const std::scoped_lock lock(mutex);
  SqlType type;
  type.description_ = &known.emplace(std::move(key), std::move(description)).first->second;
  return type;
}

SqlType::SqlType(Id id) {
  static const std::array simple{
      interned({Id::null, Kind::boolean, "VOID"}),
      interned({Id::boolean, Kind::boolean, "BOOLEAN"}),
      interned({Id::tinyint, Kind::int32, "TINYINT"}),
      interned({Id::smallint, Kind::int32, "SMALLINT"}),
      interned({Id::integer, Kind::int32, "INT"}),
      interned({Id::bigint, Kind::int64, "BIGINT"}),
      interned({Id::real, Kind::float64, "FLOAT"}),
      interned({Id::double_precision, Kind::float64, "DOUBLE"}),
      decimal(10, 0),
      interned({Id::string, Kind::string, "STRING"}),
      interned({Id::binary, Kind::string, "BINARY"}),
      interned({Id::date, Kind::int32, "DATE"}),
      interned({Id::timestamp, Kind::int64, "TIMESTAMP"}),
      interned({Id::timestamp_ntz, Kind::int64, "TIMESTAMP_NTZ"}),
      interval(Unit::year, Unit::month),
      interval(Unit::day, Unit::second),
      interned({Id::geometry, Kind::string, "GEOMETRY"}),
  };
  require(id < Id::array, "a nested type needs its members");
  description_ = simple[std::to_underlying(id)].description_;
}

SqlType SqlType::decimal(int precision, int scale) {
  require(precision >= 1 && precision <= max_precision && scale >= 0 && scale <= precision, "a DECIMAL cannot be so");
  return interned({Id::decimal, precision <= max_int64_precision ? Kind::int64 : Kind::int128,
                   formatted("DECIMAL({},{})", precision, scale), precision, scale});
}

SqlType SqlType::interval(Unit first, Unit last) {
  static constexpr std::array units{"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
  const bool of_months = last <= Unit::month;
  std::string name = formatted("INTERVAL {}", units[std::to_underlying(first)]);
  if (first != last) name += formatted(" TO {}", units[std::to_underlying(last)]);
  return interned({.id = of_months ? Id::year_month_interval : Id::day_time_interval,
                   .kind = of_months ? Kind::int32 : Kind::int64,
                   .name = std::move(name),
                   .first = first,
                   .last = last});
}

SqlType SqlType::array(SqlType element) {
  return interned({.id = Id::array,
                   .kind = Kind::any,
                   .name = formatted("ARRAY<{}>", element.name()),
                   .members = {{"element", element}}});
}

SqlType SqlType::structure(std::vector<Member> fields) {
  std::string list;
  for (const auto& [name, type] : fields) list += formatted("{}{}: {}", list.empty() ? "" : ", ", name, type.name());
  return interned(
      {.id = Id::structure, .kind = Kind::any, .name = formatted("STRUCT<{}>", list), .members = std::move(fields)});
}

SqlType SqlType::map(SqlType key, SqlType value) {
  return interned({.id = Id::map,
                   .kind = Kind::any,
                   .name = formatted("MAP<{}, {}>", key.name(), value.name()),
                   .members = {{"key", key}, {"value", value}}});
}

SqlType::Id SqlType::id() const { return description_->id; }
Kind SqlType::kind() const { return description_->kind; }
const std::string& SqlType::name() const { return description_->name; }
int SqlType::precision() const { return description_->precision; }
int SqlType::scale() const { return description_->scale; }
SqlType::Unit SqlType::first_unit() const { return description_->first; }
SqlType::Unit SqlType::last_unit() const { return description_->last; }
std::span<const SqlType::Member> SqlType::members() const { return description_->members; }
SqlType SqlType::element() const { return description_->members[0].type; }
SqlType SqlType::key() const { return description_->members[0].type; }
SqlType SqlType::value() const { return description_->members[1].type; }

}  // namespace galley

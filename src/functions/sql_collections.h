#pragma once

#include <string>
#include <vector>

#include "data/ordering.h"
#include "functions/sql_signatures.h"
#include "spi/registry.h"

// What the functions of arrays, maps and structs share, and the aggregates that keep values.
namespace galley {

using Values = std::vector<Value>;
using BoxedRow = std::span<const Value>;
using Resolved = std::optional<Signature>;

/// SQL's order of the values of one type.
struct ValueOrder {
  bool operator()(const Value& a, const Value& b) const {
    if (a.tag() != b.tag() || !a.is_number()) return std::is_lt(compare_values(a, b));
    return a.tag() == Value::Tag::float64 ? is_less(a.as_double(), b.as_double()) : a.as_long() < b.as_long();
  }
};

/// Whether values of the type can be compared, which maps cannot.
bool is_comparable(SqlType type);

/// As `common_type`, but a text is not taken for another type, and the result can be compared.
std::optional<SqlType> comparable_type(SqlType a, SqlType b);

/// The type of an argument that is to be an array. A bare NULL is an array of them.
std::optional<SqlType> as_array(SqlType type);

std::vector<SqlType> types_of(SqlArguments arguments);

/// A constant argument, cast to a type. It is an error that names `what` if it is none, or NULL.
Value required_constant(const SqlArgument& argument, SqlType type, std::string_view what);

/// The length of an array that is about to be built. Past `max_array_length` it is an error.
std::size_t checked_length(Int128 length);

/// A map of key, value, key ... A key that is NULL or comes twice is an error.
Value checked_map(Values entries, SqlType type);

/// The type of a map. Keys that cannot be compared are an error.
SqlType checked_map_type(SqlType key, SqlType value);

/// As `boxed_signature`, but any NULL argument makes the result NULL without a call.
Signature strict_signature(std::vector<SqlType> parameters, SqlType result, std::function<Value(BoxedRow)> code,
                           Effect effect = Effect::none);

/// Calls another scalar function for one row. A copy has a kernel of its own, so boxed code may hold one.
class Delegate {
 public:
  /// The arguments have exactly the types of one of its signatures.
  Delegate(const Resolver& resolver, const std::vector<SqlArgument>& arguments);
  Delegate(const Delegate& other) : function_(other.function_) {}
  Delegate& operator=(const Delegate&) = delete;

  /// No argument is NULL.
  Value operator()(BoxedRow arguments);

 private:
  FunctionPtr function_;
  std::unique_ptr<Kernel> kernel_;
};

/// Of a function that is registered already.
Resolver resolver_of(const Registry& registry, std::string_view name);

/// A resolver that is asked only about so many arguments.
Resolver taking(std::size_t fewest, std::size_t most, Resolver resolver);
inline Resolver taking(std::size_t count, Resolver resolver) { return taking(count, count, std::move(resolver)); }

inline constexpr std::size_t any_count = ~std::size_t{0};

/// The example is the text of a call, with the rows that it runs over: `sum(x) FROM VALUES (1), (2) AS t(x)`.
void add_aggregate(Registry& registry, std::vector<std::string> names, std::string doc, Example example,
                   Resolver resolver, Resolver ignoring_nulls = nullptr);

}  // namespace galley

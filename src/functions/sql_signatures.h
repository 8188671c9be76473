#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "spi/sql_scalar.h"

// For resolvers: ways to read their arguments, and to make signatures without instantiating another kernel for each.
namespace galley {

using BoxedRow = std::span<const Value>;
using Resolved = std::optional<Signature>;

std::vector<SqlType> types_of(SqlArguments arguments);

/// A constant argument, cast to a type. It is an error that names `what` if it is none, or NULL.
Value required_constant(const SqlArgument& argument, SqlType type, std::string_view what);

/// Nothing if the argument is NULL, or no constant STRING.
std::optional<std::string_view> constant_text(const SqlArgument& argument);
/// Nothing if the argument is NULL, or no constant INT.
std::optional<std::int32_t> constant_integer(const SqlArgument& argument);

/// Whether a unit or a field has one of these names, in any letter case.
bool is_one_of(std::string_view name, std::span<const std::string_view> names);

/// The signature without its last parameters, which have these values.
Signature with_last_arguments(const Signature& signature, std::vector<Value> rest);

/// The signatures, and for each those that leave out some of the last arguments, which then have these values.
std::vector<Signature> with_defaults(const std::vector<Signature>& signatures, const std::vector<Value>& defaults);

/// The signature of one parameter with a STRING at this place too, which it does not look at.
Signature ignoring_text(Signature signature, std::size_t place);

/// A resolver that is asked only about so many arguments.
Resolver taking(std::size_t fewest, std::size_t most, Resolver resolver);
inline Resolver taking(std::size_t count, Resolver resolver) { return taking(count, count, std::move(resolver)); }

inline constexpr std::size_t any_count = ~std::size_t{0};

/// For counts that an implicit cast would cut short without a word.
Resolver refusing_fractions(Resolver resolver);

/// Takes back `Effect::may_fail` from the calls whose constants show that they cannot.
Resolver never_failing_if(std::function<bool(SqlArguments)> is_safe, Resolver resolver);

/// For `never_failing_if`: whether the argument is a constant or is left out. One that cannot be prepared is an error.
template <std::derived_from<Prepared> Object, std::size_t index>
bool is_prepared(SqlArguments arguments) {
  if (index >= arguments.size()) return true;
  const auto text = constant_text(arguments[index]);
  if (text) [[maybe_unused]]
    const Object prepared(*text);
  return text.has_value();
}

/// Code for one row of boxed arguments, NULLs included. They borrow their texts, and so may the result.
using BoxedCode = std::function<Value(BoxedRow arguments, TextArena& arena)>;

/// For a function whose parameters differ in number and type from call to call.
Signature boxed_signature(std::vector<SqlType> parameters, SqlType result, BoxedCode code,
                          Effect effect = Effect::none);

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

}  // namespace galley

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "spi/aggregate.h"
#include "spi/function.h"
#include "spi/table_function.h"
#include "spi/window.h"

// A name in SQL stands for a family of functions, of which the types of the arguments choose one:
//
//     registry.add(SqlFunction{{"ucase", "upper"}, "The text in capitals.", {"upper('ab')", "AB"},
//                              one_of({signature({string}, string, [](std::string_view text) { ... })})});
namespace galley {

struct SqlArgument {
  SqlType type;
  /// Set if the argument is a constant, which may be NULL.
  std::optional<Value> constant;
  /// The column's or the alias's name, if it has one. `struct` names its fields so.
  std::string name;
  /// Whether it is a number that stands in the text as it is. As a DECIMAL it has only the digits that it needs.
  bool is_literal = false;
};

using SqlArguments = std::span<const SqlArgument>;

/// One member of a family. The binder casts each argument to its parameter, and gives the function its name.
struct Signature {
  /// With more arguments than these, the last stands for the rest.
  std::vector<SqlType> parameters;
  std::variant<FunctionPtr, AggregatePtr, WindowPtr, TableFunctionPtr> function;
};

/// Nothing if the arguments do not fit. It may also throw an `Error` that says more.
using Resolver = std::function<std::optional<Signature>(SqlArguments)>;

struct SqlFunction {
  enum class Sort { scalar, aggregate, window, table };

  /// In small letters. Operators are here too, under their signs.
  std::vector<std::string> names;
  /// How to call it and what it gives: `substring(text, from[, length]): ...`.
  std::string doc;
  /// An expression or a query, and the text of its value.
  Example example;
  Resolver resolve;
  Sort sort = Sort::scalar;
  /// For IGNORE NULLS, if the function allows that.
  Resolver resolve_ignoring_nulls;
};

/// The first signature whose types are those of the arguments, or else the first that they convert to.
Resolver one_of(std::vector<Signature> signatures);

/// A copy whose result has this type, which must be held in the same kind of cell.
FunctionPtr returning(const FunctionPtr& function, SqlType result, Meaning meaning = Meaning::other);

}  // namespace galley

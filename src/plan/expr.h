#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/source.h"
#include "spi/function.h"

namespace galley {

/// Columns are known by number, not by place, so a rule can move an expression without rewriting it.
using ColumnId = std::uint32_t;
using ColumnSet = std::unordered_set<ColumnId>;

struct Column {
  ColumnId id = 0;
  /// For people only.
  std::string name;
  Type type;
};

/// A column with a number that no other has.
Column new_column(std::string name, Type type);

/// Everything that walks an expression recurses, so a deeper one is refused.
inline constexpr std::uint32_t max_expression_depth = 2000;

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

/// A constant, a column or a call. It never changes, and its arguments already have the kinds that the kernel takes.
struct Expr {
  enum class Form { constant, column, call };

  Form form;
  Type type;
  Value value;
  ColumnId column = 0;
  FunctionPtr function;
  std::vector<ExprPtr> arguments;
  /// What to show if the call fails.
  Span span;
  /// Tells one random call from another, so that each draws the same numbers however the plan around it changes.
  std::uint32_t salt = 0;

  // These hold for the expression with all that is in it.
  bool may_fail = false;
  bool is_random = false;
  std::uint32_t depth = 1;
  /// The number of its parts, counting one that it holds twice as two.
  std::uint64_t size = 1;

  bool is_constant() const { return form == Form::constant; }
  bool is_column() const { return form == Form::column; }
  bool is_call() const { return form == Form::call; }
  bool calls(const FunctionPtr& other) const { return function == other; }
  Meaning meaning() const { return function ? function->meaning : Meaning::other; }
  bool means(Meaning other) const { return meaning() == other; }
};

ExprPtr constant(const Value& value);
/// In a kind that holds the value.
ExprPtr constant(const Value& value, Kind kind);
ExprPtr constant(const Value& value, SqlType type);
/// Of the same type as an expression that it stands for.
ExprPtr constant(const Value& value, Type type);
ExprPtr reference(const Column& column);
ExprPtr call(FunctionPtr function, std::vector<ExprPtr> arguments, Span span = {});

/// The same call with other arguments.
ExprPtr with_arguments(const Expr& call, std::vector<ExprPtr> arguments);
/// For a caller that knows more than the kernel's signature says.
ExprPtr never_null(const ExprPtr& expr);

/// Rebuilds an expression from its leaves up, each part through `change`.
ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change);

void add_columns_of(const Expr& expr, ColumnSet& columns);

}  // namespace galley

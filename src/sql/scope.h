#pragma once

#include <deque>
#include <unordered_map>

#include "base/error.h"
#include "plan/node.h"
#include "sql/syntax.h"
#include "sql/typing.h"

// What the names in an expression stand for, and what the expression needs of the plan that it is evaluated over.
namespace galley::sql {

/// A column under the name that a query knows it by.
struct Attribute {
  std::string table;
  std::string name;
  Column column;
  /// For a column that USING has merged with another: it is known only with its table's name.
  bool is_hidden = false;
};

/// A bound relation or query. Two attributes may be one column, and the plan may have columns that have no name.
struct Table {
  Rel plan;
  std::vector<Attribute> attributes;
};

/// A column of a select list.
struct Item {
  ExprPtr value;
  std::string name;
  Span span;
  bool has_alias = false;
};

struct SortTerm {
  ExprPtr value;
  bool descending = false;
  bool nulls_first = true;
};

/// A part of an expression that takes a step of the plan to compute. Until then a column stands for it.
struct Deferred {
  /// Its one operand, computed once for all its uses.
  struct Shared {};

  /// The operands are the columns of this scope that it reads, and then for IN the condition.
  struct Subquery {
    Rel plan;
    enum class Form { scalar, exists, in } form;
  };

  /// The operands are the arguments, and then the filter if there is one.
  struct Aggregate {
    AggregatePtr function;
    bool is_distinct = false;
    bool has_filter = false;

    bool operator==(const Aggregate&) const = default;
  };

  /// `grouping` or `grouping_id` of the operands.
  struct Grouping {};

  struct Window {
    struct Edge {
      op::Window::Bound bound;
      /// For a bound of the form `value`.
      ExprPtr value;
    };

    std::variant<WindowPtr, AggregatePtr> function;
    std::vector<ExprPtr> arguments;
    ExprPtr filter;
    std::vector<ExprPtr> partition;
    std::vector<SortTerm> order;
    Edge begin, end;
  };

  /// A column of the select list's table function.
  struct Generated {};

  std::variant<Shared, Subquery, Aggregate, Grouping, Window, Generated> what;
  std::vector<ExprPtr> operands;
  Span span;
  Column column;
  /// Whether it is an aggregate or is computed from one.
  bool has_aggregate = false;
};

struct Context;

/// The expressions of one SELECT, one ON or the like.
struct Scope {
  /// Which wins if a name is both a column of the input and one of the select list.
  enum class Aliases {
    unseen,
    after_columns,   ///< In the select list and in GROUP BY.
    after_keys,      ///< In HAVING.
    before_columns,  ///< In ORDER BY.
  };

  Scope(Context& context, std::vector<Attribute> attributes, Scope* outer);

  /// The value of the longest start of `parts` that names something here or further out, and that start's length. The
  /// value is null if there is none.
  std::pair<ExprPtr, std::size_t> find(std::span<const Name> parts, const Span& span);
  /// The error for a name that `find` does not know.
  Error unknown(std::span<const Name> parts) const;
  /// The columns of `*`, or of `table.*`.
  std::vector<Item> star(std::string_view table, const Span& span) const;

  /// An item's value for another use.
  ExprPtr use_of(Item& item);

  /// The column that stands for `part`. Equal aggregates, windows and groupings get the same one.
  ExprPtr defer(Deferred part, std::string name, Type type);
  const Deferred* deferred_as(ColumnId column) const;
  /// A column of the input, or one that is deferred. Null for any other.
  const Column* own_column(ColumnId column) const;
  bool has_aggregate(const ExprPtr& expr) const;

  Context& context;
  std::vector<Attribute> attributes;
  Scope* outer;

  std::vector<Item> items;
  Aliases aliases = Aliases::unseen;
  /// Those of GROUP BY, and for those that are computed what they would be called.
  std::vector<ExprPtr> keys;
  std::vector<std::string> key_names;
  bool has_grouping_sets = false;
  std::span<const NamedWindow> windows;
  /// The parameters of the lambdas around the expression, the innermost last.
  std::vector<Column> variables;
  /// Set within an aggregate's arguments, where a column always comes before an alias.
  bool prefers_columns = false;
  /// For PIVOT: a condition that every aggregate gets as a filter.
  ExprPtr pivot_filter;
  std::deque<Deferred> deferred;

 private:
  const Attribute* find_attribute(const Name* table, const Name& name) const;
  Item* find_item(const Name& name);
  std::pair<ExprPtr, std::size_t> find_here(std::span<const Name> parts, const Span& span, const Scope& user);

  std::unordered_map<ColumnId, Column> input_;
  std::unordered_map<ColumnId, const Deferred*> deferred_by_column_;
};

}  // namespace galley::sql

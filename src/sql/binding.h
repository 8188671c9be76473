#pragma once

#include <unordered_set>

#include "sql/binder.h"
#include "sql/calls.h"
#include "sql/sought.h"
#include "sql/stage.h"

// What the parts of the binder ask of each other. An error ends the whole binding, so none of them cleans up after one.
namespace galley::sql {

struct CommonTableEntry;

/// The state of binding one statement.
struct Context {
  Environment* environment;
  Calls calls;
  std::int64_t start_time;
  /// The innermost name from WITH that is in sight.
  CommonTableEntry* common_tables = nullptr;
  /// The `Named` nodes that were put around them.
  std::unordered_set<Rel> shared;
  /// How many queries have been bound, counting each use of a view.
  std::size_t queries = 0;
  int depth = 0;
  /// By the WHEREs around the FROM that is being bound.
  std::vector<SoughtValue> sought;
};

/// Counts a level of recursion while it lives. The parser limits one text, but views lie within each other.
class Descent {
 public:
  Descent(Context& context, const Span& span);
  Descent(const Descent&) = delete;
  ~Descent() { --context_.depth; }

 private:
  Context& context_;
};

// binder.cpp

/// `outer` has the names that the query can take from around it.
Table bind_query(const Query& query, Context& context, Scope* outer);
Table bind_table_name(const TableName& name, Context& context);
/// With a column of its own for each attribute, and no others.
Table with_new_columns(const Table& table);

// relation_binder.cpp

Table bind_relation(const Relation& relation, Context& context, Scope* outer);
/// Gives the table a name, and unless `columns` is empty gives its columns theirs.
void rename(Table& table, const std::string& name, std::span<const Name> columns, const Span& span);
Table table_of(Rel plan);

// pivot_binder.cpp

Table bind_pivot(const Pivot& pivot, Context& context, Scope* outer);
Table bind_unpivot(const Unpivot& unpivot, Context& context, Scope* outer);

// set_binder.cpp

Table bind_values(const Values& values, Context& context, Scope* outer);
Table bind_set_operation(const SetOperation& operation, const Span& span, Context& context, Scope* outer);

// select_binder.cpp

/// With the ORDER BY of `query`. `input` stands for the FROM.
Table bind_select(const Select& select, const Query& query, const Table& input, Context& context, Scope* outer);

// expression_binder.cpp

ExprPtr bind_value(const Expr& expr, Scope& scope);
Term bind_term(const Expr& expr, Scope& scope);
/// A `*` among them gives its columns.
std::vector<Term> bind_terms(std::span<const Expr> exprs, Scope& scope);
ExprPtr bind_condition(const Expr& expr, Scope& scope, std::string_view what);
std::vector<Item> bind_star(const Expr& star, Scope& scope);
SortTerm sort_term(ExprPtr value, const SortItem& item);
/// The value of an expression that must be a constant whole number.
std::int64_t bind_count(const Expr& expr, Context& context, std::string_view what);
/// CASE: a condition and a result in turn, and then the ELSE if their number is odd.
ExprPtr chosen_among(std::span<const ExprPtr> branches, std::string_view what, const Span& span);

// call_binder.cpp

ExprPtr bind_call(const Expr& call, Scope& scope);
/// CURRENT_DATE and the like. Null for any other name.
ExprPtr bind_clock(std::string_view name, const Context& context);

/// A table function with its arguments, which are not lowered yet.
struct Generator {
  op::Generate step;
  std::vector<ExprPtr> arguments;
};

bool is_generator(const Expr& expr, const Context& context);
Generator bind_generator(const Expr& call, Scope& scope, bool is_outer);
void generate(Stage& stage, Generator generator);

// lambda_binder.cpp

ExprPtr bind_higher_order(const Expr& call, Scope& scope);
std::vector<std::string> higher_order_names();

// window_binder.cpp

/// `call` has its function, arguments and filter.
ExprPtr bind_window(Deferred::Window call, const Expr& syntax, Scope& scope);
/// Computes and provides all the window functions of the stage's scope.
void add_windows(Stage& stage);

// aggregation.cpp

/// For each grouping set, which of the keys it has. There are none for a plain GROUP BY.
using GroupingSets = std::vector<std::vector<bool>>;

/// Groups by the keys of the stage's scope, and provides its aggregates.
void add_aggregation(Stage& stage, const GroupingSets& sets, const Span& span);

}  // namespace galley::sql

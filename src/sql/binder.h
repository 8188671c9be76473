#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "plan/node.h"
#include "spi/registry.h"

// Turns the syntax tree of a query into a logical plan, with the rules for names and types of Spark's ANSI mode.
namespace galley::sql {

struct Query;

/// A stored query. It is bound anew wherever it is named, and sees nothing of the query around it.
struct View {
  std::shared_ptr<const Query> query;
  /// Empty if the columns keep the query's names.
  std::vector<std::string> column_names;
  /// What its names stand for, if not what they do in the query that names it. So a view can outlive what it reads.
  std::shared_ptr<class Environment> environment;
};

/// All that a query can name. An `Error` from any of these gets the place of the name.
class Environment {
 public:
  /// Nothing, a view, or a plan whose columns have SQL types and numbers that no other plan has.
  using Table = std::variant<std::monostate, View, Rel>;

  /// What the query seems to want of a table.
  using Sought = std::vector<SourceHandle::Comparison>;

  virtual ~Environment() = default;

  virtual const Registry& registry() const = 0;

  /// The name is as it was written, with a point between its parts. Its letter case must not matter.
  virtual Table table(const std::string& name, const Sought& sought) = 0;
  /// For `FROM 'data/*.csv'`, where `format` is empty, and for ``FROM csv.`data` ``.
  virtual Rel table_at(const std::string& path, const std::string& format, const Sought& sought) = 0;
  /// For suggestions.
  virtual std::vector<std::string> table_names() const = 0;

  /// `$name` as a constant with an SQL type, or null if there is no such parameter.
  virtual ExprPtr parameter(const std::string& name) = 0;

  /// A call of a function that the script has defined, or null if it has none of this name. It is asked only for names
  /// that SQL does not have. The arguments have SQL types, and so must the result.
  virtual ExprPtr call_defined(const std::string& name, std::span<const ExprPtr> arguments, const Span& span) = 0;

  /// When the statement began, in microseconds since 1970.
  virtual std::int64_t start_time() const = 0;
};

/// The plan's columns are those of the result, in their order and with their names. No two have the same number.
Rel bind(const Query& query, Environment& environment);

}  // namespace galley::sql

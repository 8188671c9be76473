#pragma once

#include <functional>
#include <map>
#include <tuple>

#include "spi/registry.h"
#include "sql/lambda_kernels.h"
#include "sql/typing.h"

namespace galley::sql {

/// A lambda's body over the columns that stand for its parameters.
struct Lambda {
  std::vector<Column> parameters;
  ExprPtr body;
};

/// Chooses functions by name and types. Equal calls get the same object, by which GROUP BY and the optimizer know them.
class Calls {
 public:
  using AnyFunction = decltype(Signature::function);

  struct Resolved {
    AnyFunction function;
    /// Cast to the function's parameters.
    std::vector<ExprPtr> arguments;
  };

  explicit Calls(const Registry& registry) : registry_(registry) {}

  /// The name is in small letters. Null if there is no such function.
  const SqlFunction* find(std::string_view name) const;

  Resolved resolve(const std::string& name, std::span<const Term> arguments, const Span& span,
                   bool ignores_nulls = false);
  ExprPtr scalar(const std::string& name, const std::vector<Term>& arguments, const Span& span);
  AggregatePtr count_of_rows();

  /// `value.name`, of a struct, of each struct in an array, or of a map.
  ExprPtr field(const ExprPtr& value, const std::string& name, const Span& span);

  /// A call of a function that runs a lambda. The columns that the lambda reads follow `arguments`.
  ExprPtr higher_order(HigherOrder function, std::vector<ExprPtr> arguments, const Lambda& lambda, SqlType result,
                       const Span& span);

  /// What `use` makes of the value, which it may put in several places. The value is still computed only once.
  ExprPtr sharing(const ExprPtr& value, const std::function<ExprPtr(const ExprPtr&)>& use);

 private:
  /// A function, with the constants or the lambda that it was made for.
  struct Made {
    std::vector<ExprPtr> from;
    AnyFunction function;
  };
  /// The family, a variant within it, the types of arguments and result, and a hash of `Made::from`.
  using Key = std::tuple<const SqlFunction*, std::string, std::vector<SqlType>, std::size_t>;

  AnyFunction interned(const SqlFunction* family, std::string variant, std::vector<SqlType> types,
                       const std::vector<ExprPtr>& from, const std::function<AnyFunction()>& make);

  const Registry& registry_;
  std::map<Key, std::vector<Made>> made_;
  /// All lambdas read the same columns for the same place and type, so equal ones have equal bodies.
  std::map<std::pair<std::size_t, SqlType>, Column> slots_;
};

}  // namespace galley::sql

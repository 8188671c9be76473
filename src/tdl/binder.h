#pragma once

#include <string>

#include "operations/stream.h"
#include "spi/registry.h"
#include "tdl/syntax.h"

namespace galley::tdl {

/// What the names in an expression can stand for, at the moment its statement is executed.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual const Registry& registry() const = 0;
  /// NULL if there is no such variable.
  virtual Value variable(const std::string& name) const = 0;
  /// The value of an expression that reads no column.
  virtual Value evaluate(const ExprPtr& expr) = 0;
};

/// A string or a name with its `{…}` filled in.
std::string expand(Environment& environment, const Text& text);

/// The value of an expression in which a bare name is an error, as in IF, a path or PARTITION.
Value loose_value(Environment& environment, const Expression& expression);

/// The value of an expression in which a bare name is its own text, as in LET and after `@name =`.
Value parameter_value(Environment& environment, const Expression& expression);

/// Binds the expressions of one step over the records of a stream. They get copies of the variables as they are now.
class RecordBinder {
 public:
  RecordBinder(Environment& environment, const Stream& stream) : environment_(environment), stream_(stream) {}

  ExprPtr bind(const Expression& expression);

 private:
  Environment& environment_;
  const Stream& stream_;
  DeepCopier snapshot_;
};

}  // namespace galley::tdl

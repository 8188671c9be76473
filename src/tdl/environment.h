#pragma once

#include <memory>
#include <string>

#include "base/console.h"
#include "plan/body.h"
#include "spi/registry.h"
#include "tdl/variables.h"

namespace galley::tdl {

struct Routine;

inline constexpr std::string_view option_prefix = "OPT:";

/// Whether assigning to the variable does nothing, wherever that is done.
inline bool is_read_only(std::string_view name) { return name.starts_with(option_prefix) || name.starts_with("ENV:"); }

/// What the names in a statement can stand for, at the moment it is executed.
class Environment {
 public:
  virtual ~Environment() = default;

  virtual const Registry& registry() const = 0;
  virtual const Catalog<std::shared_ptr<const Routine>>& functions() const = 0;
  virtual const std::shared_ptr<Variables>& scope() const = 0;
  virtual Value option(const std::string& name) const = 0;
  virtual Console& console() const = 0;

  /// The value of an expression that reads no column.
  virtual Value evaluate(const ExprPtr& expr) = 0;
  /// The one row that a body without input yields.
  virtual std::vector<Value> evaluate(Body body) = 0;

  /// As seen from `from`. NULL if there is no such variable.
  Value variable(const Variables& from, const std::string& name) const {
    return name.starts_with(option_prefix) ? option(name.substr(option_prefix.size())) : from.get(name);
  }
};

}  // namespace galley::tdl

#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/console.h"
#include "base/source.h"
#include "data/value.h"

namespace galley {

/// A parameter `@name` of an adapter or an operation. Checking and help both come from this.
struct OptionSpec {
  enum class Takes {
    text,
    boolean,
    choice,
    integer,  ///< Any number, or a text that holds one.
    real,     ///< Likewise.
    list,     ///< An array, or a text with commas.
  };

  std::string name;
  Takes takes = Takes::text;
  std::string doc;
  /// What NULL or absence means.
  Value fallback;
  bool mandatory = false;
  /// Whether `name` is the start of many names, as `column_` is.
  bool prefix = false;
  /// The words that a `choice` accepts.
  std::vector<std::string> choices;
  /// Whether its value must be in no plan, log or error.
  bool secret = false;
};

/// An argument `@name = value`.
struct Argument {
  std::string name;
  Value value;
  Span span;

  /// The span would take the whole script along to every task.
  auto wired(this auto& self) { return std::tie(self.name, self.value); }
};

/// Arguments that were checked against their specs, with the defaults filled in.
class Options {
 public:
  Options() = default;
  /// An unknown name is a warning. A missing mandatory one, or a value that does not fit, is an error naming `owner`.
  Options(std::string_view owner, std::span<const OptionSpec> specs, std::span<const Argument> arguments,
          Console& console);

  /// NULL if it was not given and has no default.
  const Value& value(std::string_view name) const;
  bool has(std::string_view name) const { return !value(name).is_null(); }
  std::string text(std::string_view name) const;
  bool flag(std::string_view name) const;

  // For these it is an error if there is no value.
  const Value& required(std::string_view name) const;
  std::int32_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  std::vector<std::string> list(std::string_view name) const;

  /// Each default, and after those what was given. Of several with one name the last counts.
  const std::vector<Argument>& all() const { return values_; }
  /// For an adapter that hands its work to another.
  void set(std::string name, Value value) { values_.push_back({std::move(name), std::move(value)}); }

  auto wired(this auto& self) { return std::tie(self.owner_, self.values_); }

 private:
  std::string owner_;
  std::vector<Argument> values_;
};

}  // namespace galley

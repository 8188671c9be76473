#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spi/function.h"
#include "spi/source.h"
#include "tdl/syntax.h"
#include "tdl/variables.h"

// Code whose strings are expanded and whose functions are looked up, but which has no types yet. For a definition that
// happens once, and for a statement each time it is executed.
namespace galley::tdl {

struct Routine;

/// The functions of the current record.
enum class RecordFunction { key, object, hashcode, names, values, attribute };

/// An expression, as a tree.
struct Term {
  enum class Form {
    literal,
    variable,
    attribute,
    operation,
    builtin,
    record_function,
    call,  ///< Of a function that the script defines.
    text,  ///< The texts of its arguments, one after the other.
  };

  Form form = Form::literal;
  Span span;
  /// Of a literal. An array is one object for as long as the term lives.
  Value value;
  /// Of a variable or an attribute.
  std::string name;
  Piece::Operation operation{};
  FunctionPtr builtin;
  RecordFunction record_function{};
  std::shared_ptr<const Routine> routine;
  std::vector<Term> arguments;

  // These hold for the term with all that it calls.
  /// Whether it changes an array or a record.
  bool mutates = false;
  /// Whether it can change anything or print, so that it matters when it is evaluated.
  bool has_effects = false;
  std::uint32_t depth = 1;
  /// The number of its parts with the formulas that it calls written out, or the most that this type holds.
  std::uint32_t size = 1;

  bool calls(std::string_view function) const { return builtin && builtin->name == function; }
};

/// A statement of a function or a transform.
struct Action {
  enum class Form { assign, evaluate, raise, branch, loop, give, fetch, yield };

  Form form = Form::evaluate;
  Span span;
  /// The variable that is assigned or looped over, or that FETCH gives the record. Empty if there is none.
  std::string name;
  /// The variable that FETCH gives the key.
  std::string key_name;
  Raise::Severity severity{};
  /// Its expression, if it has one. YIELD has the key and the record.
  std::vector<Term> terms;
  std::vector<Action> body;
  std::vector<Action> otherwise;
};

/// A function or a transform that a script has defined.
struct Routine {
  struct Parameter {
    std::string name;
    /// Empty for a mandatory one.
    std::optional<Value> fallback;
    std::optional<std::string> comment, fallback_comment;
  };

  std::string name;
  Span span;
  std::vector<Parameter> parameters;
  std::optional<std::string> comment;
  std::vector<Action> body;
  /// Where it was defined.
  std::shared_ptr<Variables> scope;

  /// Of a RECORD function, with the names that it binds, which may be empty.
  bool needs_record = false;
  std::string key_name;
  std::string record_name;

  // These hold for the body with all that it calls.
  std::set<std::string> assigned;
  bool mutates = false;
  /// Whether it is one expression, and has no effects.
  bool is_formula = false;
  std::uint32_t depth = 1;
};

}  // namespace galley::tdl

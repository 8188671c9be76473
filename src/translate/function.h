#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "translate/forms.h"

// How one of Impala's functions is declared, with its way into Spark.
namespace galley::translate {

/// What an aggregate or a window function has beside its arguments.
struct CallClauses {
  bool distinct = false;
  bool ignores_nulls = false;
  /// Translated already.
  const sql::WindowSpec* window = nullptr;
};

/// A call whose overload is chosen. Its arguments are converted stand-ins: see `convert` and `evaluating_once`.
struct Call {
  const Value& operator[](std::size_t index) const { return args[index]; }
  std::size_t size() const { return args.size(); }

  /// Of an argument that the translation has to know. The call is refused if it is no constant.
  const std::string& text(std::size_t index) const;
  std::int64_t whole(std::size_t index) const;

  /// Fills the template with the arguments, and after them `more`. It has the type `result`.
  template <class... Operands>
  Value spark(Template form, const Operands&... more) const {
    std::vector<Operand> operands(args.begin(), args.end());
    (operands.emplace_back(more), ...);
    return {filled(form, operands), result};
  }

  /// These count as the function in a summary.
  void warn(std::string_view text) const;
  [[noreturn]] void refuse(std::string_view reason, std::string_view suggestion) const;

  Context& context;
  std::string_view name;  ///< As it was called, in lower case.
  std::vector<Value> args;
  Type result;  ///< The signature's. A rewrite may give another, as for a DECIMAL.
  CallClauses clauses;
};

/// The result, proved not to be NULL if no argument may be.
Value null_with_arguments(const Call& call, Value result);

struct Function {
  enum class Use : std::uint8_t {
    strict,  ///< A scalar function that is NULL if an argument is. Its rewrite never sees the literal NULL.
    scalar,
    aggregate,  ///< Its rewrite gets the arguments themselves, and may have a window.
    analytic,
  };

  /// With blanks between. Two declarations may share a name, as the `trunc` of numbers and that of times do.
  std::string_view names;
  /// `(STRING, BIGINT) -> STRING; (BINARY...) -> BINARY`. All DECIMAL arguments are converted to one type, which is
  /// also that of a DECIMAL result. An ANY argument is not converted. A letter stands for one overload for each type:
  /// `I` the integers, `N` all numbers, and `T` all types that are not complex, nor CHAR or VARCHAR.
  std::string_view signatures;
  /// Without one the function is refused.
  Value (*rewrite)(Call& call) = nullptr;
  /// For the manual, a sentence on what it becomes. For a refused function, the reason, and after a `;` a suggestion.
  std::string_view note;
  Use use = Use::strict;
};

// The families, each in the file of its name.
std::span<const Function> math_functions();
std::span<const Function> bit_functions();
std::span<const Function> conditional_functions();
std::span<const Function> string_functions();
std::span<const Function> encoding_functions();
std::span<const Function> mask_functions();
std::span<const Function> regex_functions();
std::span<const Function> time_functions();
std::span<const Function> time_format_functions();
std::span<const Function> aggregate_functions();
std::span<const Function> statistic_functions();
std::span<const Function> analytic_functions();
std::span<const Function> other_functions();

struct Family {
  std::string_view title;
  std::span<const Function> functions;
};

std::vector<Family> all_families();

/// Translates a call of Impala's function, whose name is in lower case. A rewrite may use this too.
Value call_function(Context& context, std::string_view name, std::vector<Value> args, const CallClauses& clauses = {});

bool is_aggregate(std::string_view name);

}  // namespace galley::translate

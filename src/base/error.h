#pragma once

#include <fmt/base.h>

#include <exception>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/source.h"

namespace galley {

/// Whose fault an error is. The exit code follows from it.
enum class Code {
  usage,      ///< The command line or a variables file.
  syntax,     ///< The script does not parse.
  script,     ///< The script parses, but asks for something that cannot be done.
  data,       ///< A value, a record or a file's content.
  io,         ///< The operating system refused.
  limit,      ///< A stated limit was passed.
  raised,     ///< RAISE ERROR in a statement.
  cancelled,  ///< A signal, or a failure on another thread.
  internal,   ///< Ours.
};

/// `fmt::format`, without its heavy header.
std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_packed(pattern.get(), fmt::make_format_args(arguments...));
}

/// Thrown to end a run. An expected failure, such as a text that is no number, is a return value instead.
///
///     throw Error(Code::data, "expected {} fields, found {}", wanted, found).in("a.csv:3").hint("...");
class Error : public std::exception {
 public:
  template <class... Arguments>
  Error(Code code, fmt::format_string<Arguments...> pattern, Arguments&&... arguments)
      : code_(code), message_(format_packed(pattern.get(), fmt::make_format_args(arguments...))) {}

  /// The place in the script. The first one given stays, as it is the most precise.
  Error& at(const Span& span);
  /// The place in the data, `PATH:LINE`. The first one given stays.
  Error& in(std::string place);
  /// Adds a call that the error came through.
  Error& called_from(const Span& call);
  /// A further line about the circumstances.
  Error& note(std::string_view line);
  /// A way forward. An empty text adds nothing.
  Error& hint(std::string text);
  /// The row of the current batch, for the operator that can turn it into a place in the data.
  Error& on_row(std::optional<std::size_t> row);

  Code code() const { return code_; }
  const Span& span() const { return span_; }
  const std::string& way_forward() const { return hint_; }
  std::optional<std::size_t> row() const { return row_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// All that the user is told: place, cause, the marked line of the script and the hint.
  std::string report() const;

  auto wired(this auto& self) {
    return std::tie(self.code_, self.message_, self.data_place_, self.notes_, self.calls_, self.hint_, self.span_);
  }

 private:
  Code code_;
  std::string message_;
  std::string data_place_;
  std::string notes_;
  std::vector<Span> calls_;
  std::string hint_;
  Span span_;
  std::optional<std::size_t> row_;
};

/// An error for the system call that just failed: `cannot ACTION PATH: REASON`.
Error system_error(std::string_view action, std::string_view path);

/// A user's value as a message shows it: in apostrophes, shortened, and with control characters spelt out.
std::string shown(std::string_view value);

/// `did you mean NAME?` for the closest of `known`, or an empty text if none is close.
std::string suggestion(std::string_view name, std::span<const std::string> known);

/// For our own mistakes, never for input.
inline void require(bool condition, const char* what) {
  if (!condition) [[unlikely]] {
    throw Error(Code::internal, "internal error: {}", what);
  }
}

}  // namespace galley

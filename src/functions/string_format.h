#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spi/scalar.h"

namespace galley {

/// The greatest width, precision or argument number in a format.
inline constexpr int max_format_number = 1'000'000;

/// `%[n$ or <][flags][width][.precision]conversion`.
struct FormatSpecifier {
  bool has(char flag) const { return flags.contains(flag); }

  /// As it was written, for messages.
  std::string text;
  /// From 0. Nothing for `%%` and `%n`.
  std::optional<std::size_t> argument;
  std::string flags;
  int width = 0;
  std::optional<int> precision;
  /// In lower case.
  char conversion = 0;
  bool upper_case = false;
  /// The letter after `t`.
  char time_field = 0;
};

/// A format of Java's `Formatter`. A malformed one is an error.
class StringFormat : public Prepared {
 public:
  explicit StringFormat(std::string_view format);

  /// An argument that is missing, or is not of the type that its conversion takes, is an error.
  void append(std::string& out, std::span<const Value> arguments) const;

  /// The same, with the value that `argument_for` gives for each specifier. There are `count` arguments.
  void append(std::string& out, std::size_t count,
              const std::function<Value(const FormatSpecifier&)>& argument_for) const;

 private:
  struct Piece {
    std::string text_before;
    FormatSpecifier specifier;
  };

  std::vector<Piece> pieces_;
  std::string text_after_;
};

}  // namespace galley

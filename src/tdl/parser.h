#pragma once

#include <memory>
#include <string_view>

#include "base/error.h"
#include "tdl/syntax.h"
#include "tdl/word_operators.h"

namespace galley::tdl {

/// How deep parentheses, calls and blocks may nest, all counted together.
inline constexpr int max_nesting = 200;

inline constexpr std::size_t max_script_bytes = std::size_t{64} << 20;

/// If there are syntax errors, the first is thrown, and says how many there are.
Block parse_script(std::shared_ptr<const SourceText> source, const WordOperators& operators = {});

struct ScriptWithErrors {
  /// The statements that have no error.
  Block script;
  /// Of the others, at any depth.
  std::vector<Span> skipped;
  std::vector<Error> errors;
};

/// Goes on after a syntax error, up to 100 of them.
ScriptWithErrors parse_past_errors(std::shared_ptr<const SourceText> source, const WordOperators& operators = {});

/// The expression inside a `{…}`. It has no place of its own, so all spans, an error's too, are `place`.
Expression parse_expression(std::string_view text, const Span& place, const WordOperators& operators = {});

}  // namespace galley::tdl

#pragma once

#include <optional>

#include "fuzz/harness.h"
#include "sql/parser.h"

namespace galley::fuzz {

/// The parser must read what the printer has written. Nothing if the printer's parentheses have made it too deep.
inline std::optional<sql::Statement> reparsed(const std::string& printed, const sql::Dialect& dialect) {
  try {
    return std::move(sql::parse_statements(source_of(printed), dialect).at(0));
  } catch (const Error& error) {
    expect(std::string_view(error.what()).contains("levels deep"), "a printed statement parses", error.report());
    return std::nullopt;
  }
}

}  // namespace galley::fuzz

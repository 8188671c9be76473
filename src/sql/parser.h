#pragma once

#include "sql/dialect.h"
#include "sql/statements.h"

namespace galley::sql {

/// Statements between semicolons. Like the functions below, it throws an Error at the first mistake.
std::vector<Statement> parse_statements(const std::shared_ptr<const SourceText>& source, const Dialect& dialect = {});

/// A query within other text. It starts at `offset`, which is left at the `;` that ends it, or at the end of the text.
Query parse_query(const std::shared_ptr<const SourceText>& source, std::size_t& offset, const Dialect& dialect = {});

}  // namespace galley::sql

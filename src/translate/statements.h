#pragma once

#include "sql/statements.h"
#include "sql/token_reader.h"
#include "translate/context.h"

// Whole statements, from Impala's to Spark's.
namespace galley::translate {

/// What earlier statements have left for the later ones.
struct Session {
  Catalog catalog;
  Options options;
};

/// A setting of Spark that a statement relies on, other than the time zone and ANSI mode.
struct Setting {
  std::string name;
  std::string value;
};

struct Translated {
  /// None if Spark has nothing to do. A remark then says why.
  std::vector<sql::Statement> statements;
  std::vector<Setting> settings;
};

/// All of the reader's tokens. Throws an `Error`, or a `Refusal` for a kind of statement that Spark does not have.
sql::Statement read_statement(sql::TokenReader& reader);

/// Brings the session up to date too. The context reads that session.
Translated translate_statement(Context& context, Session& session, const sql::Statement& statement);

/// Learns the tables and views of a script in Impala's dialect or in Spark's. One that is not understood has unknown
/// columns. Throws an `Error` only if the script has mistakes, and no table or view without any.
void read_schema(const std::shared_ptr<const SourceText>& source, Catalog& catalog);

}  // namespace galley::translate

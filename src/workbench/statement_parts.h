#pragma once

#include <set>

#include "tdl/syntax.h"

namespace galley {

/// The names that a data set can have, as far as the text of a script tells.
struct NamePattern {
  explicit NamePattern(const tdl::Name& written, bool has_wildcard = false);

  /// All of the name, or what comes before its first `{` or its `*`.
  std::string start;
  bool is_whole;
  Span span;
};

class NamePatterns {
 public:
  void add(const NamePattern& pattern) { (pattern.is_whole ? whole_ : starts_).insert(pattern.start); }
  /// Whether some name fits both it and one of these.
  bool overlaps(const NamePattern& pattern) const;
  std::vector<std::string> whole_names() const { return {whole_.begin(), whole_.end()}; }

 private:
  std::set<std::string, std::less<>> whole_, starts_;
};

/// What one statement names, without what is in its blocks. It points into the statement.
struct StatementParts {
  enum class Use { input, output, transform, operation, procedure };

  explicit StatementParts(const tdl::Statement& statement);

  std::vector<NamePattern> reads, makes;
  /// By an ALTER without INTO.
  std::vector<NamePattern> changes;
  /// The words of a query of SQL, in small letters. Any may be a data set's name.
  std::set<std::string> sql_words;
  std::vector<std::pair<Use, const tdl::Verb*>> verbs;
  std::vector<const tdl::Expression*> expressions;
  std::vector<Span> lists;
  const tdl::Name* assigned = nullptr;
  /// The variables of a LOOP, a FETCH, a definition or the call of a procedure.
  std::vector<std::string> bound;
  const tdl::Definition* definition = nullptr;
  std::vector<const tdl::Block*> blocks;
};

}  // namespace galley

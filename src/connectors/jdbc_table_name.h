#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace galley {

/// What may stand between `INSERT INTO` and `VALUES`: a table, such as `sales."Q 1"`, and perhaps a list of columns.
class JdbcTableName {
 public:
  struct Identifier {
    std::string text;
    /// If not, the database decides on its letter case.
    bool is_quoted = false;
  };

  /// Anything else is an error.
  explicit JdbcTableName(std::string_view text);

  /// How many columns it lists, which may be none.
  std::size_t columns() const { return columns_.size(); }

  /// `INSERT INTO table (columns)`, with each name as `quote` gives it.
  std::string insert_clause(const std::function<std::string(const Identifier&)>& quote) const;

 private:
  std::vector<Identifier> parts_;
  std::vector<Identifier> columns_;
};

/// `(?, ?, ?)`.
std::string row_of_placeholders(std::size_t count);

}  // namespace galley

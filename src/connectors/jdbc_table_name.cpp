#include "connectors/jdbc_table_name.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/jdbc_driver.h"
#include "connectors/quoting.h"

namespace galley {
namespace {

using Identifier = JdbcTableName::Identifier;

/// Server, catalog, schema and table.
constexpr std::size_t most_parts = 4;

class NameReader {
 public:
  explicit NameReader(std::string_view text) : whole_(text), rest_(trimmed(text)) {
    if (text.contains('\0')) fail();
  }

  bool at_end() const { return rest_.empty(); }

  bool take(char sign) {
    if (!rest_.starts_with(sign)) return false;
    rest_ = trimmed(rest_.substr(1));
    return true;
  }

  std::vector<Identifier> take_list(char separator) {
    std::vector<Identifier> names;
    do {
      names.push_back(rest_.find_first_of("\"`[") == 0 ? take_quoted() : take_plain());
      if (names.back().text.empty()) fail();
      rest_ = trimmed(rest_);
    } while (take(separator));
    return names;
  }

  [[noreturn]] void fail() const {
    throw Error(Code::script, "{} is not the name of a table", shown(whole_))
        .hint(R"(write table, schema.table or table (a, b), and put an unusual name in double quotes: "my table")");
  }

 private:
  Identifier take_plain() {
    const std::string name(rest_.begin(), std::ranges::find_if_not(rest_, is_sql_name_character));
    if (!name.empty() && (is_digit(name[0]) || name[0] == '$')) fail();
    rest_.remove_prefix(name.size());
    return {name};
  }

  Identifier take_quoted() {
    const std::optional<std::string> name = take_quoted_text(rest_, rest_[0] == '[' ? ']' : rest_[0]);
    if (!name) fail();
    return {*name, true};
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

JdbcTableName::JdbcTableName(std::string_view text) {
  NameReader reader(text);
  parts_ = reader.take_list('.');
  if (reader.take('(')) {
    columns_ = reader.take_list(',');
    if (!reader.take(')')) reader.fail();
  }
  if (!reader.at_end() || parts_.size() > most_parts) reader.fail();
}

std::string JdbcTableName::insert_clause(const std::function<std::string(const Identifier&)>& quote) const {
  const auto joined = [&](const std::vector<Identifier>& names, std::string_view separator) {
    std::string text;
    for (const Identifier& name : names) (text += text.empty() ? "" : separator) += quote(name);
    return text;
  };
  const std::string clause = "INSERT INTO " + joined(parts_, ".");
  return columns_.empty() ? clause : formatted("{} ({})", clause, joined(columns_, ", "));
}

std::string row_of_placeholders(std::size_t count) {
  std::string text = "(";
  for (std::size_t i = 0; i < count; ++i) text += i == 0 ? "?" : ", ?";
  return text + ')';
}

}  // namespace galley

#include "translate/catalog.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley::translate {

std::optional<std::size_t> Table::index_of(const sql::Name& column) const {
  const auto found = std::ranges::find(columns, lower_cased(column.text), &Field::name);
  return found == columns.end() ? std::nullopt : std::optional<std::size_t>(found - columns.begin());
}

std::string Catalog::key_of(std::span<const sql::Name> path) const {
  return lower_cased((path.size() > 1 ? path.front().text : database) + "." + path.back().text);
}

const Table* Catalog::find(std::span<const sql::Name> path) const {
  const auto found = path.size() > 2 ? tables.end() : tables.find(key_of(path));
  return found == tables.end() ? nullptr : &found->second;
}

const Table* Catalog::find_complete(std::span<const sql::Name> path) const {
  const Table* const table = find(path);
  return table && !table->is_open ? table : nullptr;
}

}  // namespace galley::translate

#include "translate/catalog.h"

#include "sql/lexer.h"

namespace galley::translate {

std::string Catalog::key_of(std::span<const sql::Name> path) const {
  return sql::lowered((path.size() > 1 ? path.front().text : database) + "." + path.back().text);
}

const Table* Catalog::find(std::span<const sql::Name> path) const {
  const auto found = path.size() > 2 ? tables.end() : tables.find(key_of(path));
  return found == tables.end() ? nullptr : &found->second;
}

}  // namespace galley::translate

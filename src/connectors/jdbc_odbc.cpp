#include "connectors/jdbc_odbc.h"

namespace galley {
namespace {

/// Its calls cannot be interrupted, so a run stops only between them.
class OdbcDatabase final : public JdbcDatabase {
 public:
  OdbcDatabase(std::string_view url, const JdbcLogin& login) : address_(url, login.user, login.password) {
    name_ = address_.name;
  }

  std::unique_ptr<JdbcQuery> prepare(const std::string& query, bool by_declared_types,
                                     std::function<void()> /*check*/) const override {
    return odbc_query(address_, query, by_declared_types);
  }

  std::unique_ptr<JdbcInsert> insert_into(const JdbcTableName& table, std::size_t batch_rows,
                                          std::function<void()> /*check*/) const override {
    return odbc_insert(address_, table, batch_rows);
  }

 private:
  OdbcAddress address_;
};

}  // namespace

std::unique_ptr<const JdbcDatabase> odbc_database(std::string_view url, const JdbcLogin& login) {
  return std::make_unique<OdbcDatabase>(url, login);
}

}  // namespace galley

#pragma once

#include "connectors/jdbc_driver.h"
#include "connectors/odbc_connection.h"

// The parts of the driver for `jdbc:odbc:`.
namespace galley {

std::unique_ptr<JdbcQuery> odbc_query(const OdbcAddress& address, std::string_view query, bool by_declared_types);
std::unique_ptr<JdbcInsert> odbc_insert(const OdbcAddress& address, const JdbcTableName& table, std::size_t batch_rows);

}  // namespace galley

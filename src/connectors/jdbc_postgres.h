#pragma once

#include "connectors/jdbc_driver.h"
#include "connectors/postgres_connection.h"

// The parts of the driver for `jdbc:postgresql:`.
namespace galley {

/// PostgreSQL's numbers for its types.
namespace jdbc_oid {
inline constexpr std::uint32_t unspecified = 0, boolean = 16, int8 = 20, int2 = 21, int4 = 23, oid = 26, float4 = 700,
                               float8 = 701, varchar = 1043, timestamp = 1114, timestamptz = 1184, bit = 1560;
}

std::unique_ptr<JdbcQuery> postgres_query(std::unique_ptr<PostgresConnection> connection, std::string_view query);

/// Strings are bound with the type `text_type`.
std::unique_ptr<JdbcInsert> postgres_insert(std::unique_ptr<PostgresConnection> connection, const JdbcTableName& table,
                                            std::size_t batch_rows, std::uint32_t text_type);

}  // namespace galley

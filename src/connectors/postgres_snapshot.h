#pragma once

#include <string>

#include "connectors/postgres_connection.h"

// Several connections that see a database as it was at one moment.
namespace galley {

/// It can be imported for as long as the connection stays in its transaction.
std::string export_snapshot(PostgresConnection& connection);

/// For a REPEATABLE READ transaction that has had no query yet.
void import_snapshot(PostgresConnection& connection, const std::string& snapshot);

/// For the rest of the transaction, the order of a query's rows depends only on its plan and the snapshot.
void make_order_repeatable(PostgresConnection& connection);

}  // namespace galley

#include "connectors/postgres_snapshot.h"

namespace galley {

std::string export_snapshot(PostgresConnection& connection) {
  return std::string(connection.query("SELECT pg_export_snapshot()").text(0, 0));
}

void import_snapshot(PostgresConnection& connection, const std::string& snapshot) {
  // An ALTER TABLE that waits for the first connection would keep this one waiting, and the server sees no cycle.
  connection.execute(
      formatted("SET TRANSACTION SNAPSHOT {}; SET LOCAL lock_timeout = '60s'", postgres_literal(snapshot)));
}

void make_order_repeatable(PostgresConnection& connection) {
  // A scan would start where another has got to, and the rows of parallel workers come as they are ready.
  connection.execute("SET LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0");
}

}  // namespace galley

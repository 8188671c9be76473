#pragma once

#include <memory>

#include "connectors/postgres_relation.h"

namespace galley {

/// Connects at once to each shard that can have an answer, and to no other. Each is read within one snapshot.
std::unique_ptr<Scan> scan_postgres(const PostgresRelation& relation, PostgresQuestion question);

/// The same for the tasks of a cluster. This process keeps one of each shard's `most_connections`, which holds the
/// snapshot, and the tasks share the others. Nothing if there are none, or only this machine can reach a shard.
std::optional<DividedScan> divide_postgres(const PostgresRelation& relation, const PostgresQuestion& question,
                                           const PartSizes& sizes);

}  // namespace galley

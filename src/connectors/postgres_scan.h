#pragma once

#include <memory>

#include "connectors/postgres_relation.h"

namespace galley {

/// Connects at once to each shard that can have an answer, and to no other. Each is read within one snapshot.
std::unique_ptr<Scan> scan_postgres(std::shared_ptr<const PostgresRelation> relation, PostgresQuestion question);

}  // namespace galley

#pragma once

#include "spi/sink.h"

namespace galley {

/// Gives an adapter of files the option `partition_by`, and those that go with it. Its values are SQL's.
OutputAdapter writing_partitions(OutputAdapter adapter);

}  // namespace galley

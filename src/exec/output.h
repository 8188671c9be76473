#pragma once

#include "plan/node.h"
#include "spi/sink.h"

namespace galley {

/// One data set of a COPY.
struct Output {
  /// `rows` has the handle's columns, and then the partition.
  Output(Rel rows, const OutputAdapter& adapter, SinkHandle handle)
      : plan(std::move(rows)),
        sink(adapter.open(handle)),
        adapter(adapter.name),
        handle(std::move(handle)),
        writes_table(adapter.writes_table) {}

  Rel plan;
  std::shared_ptr<const Sink> sink;
  /// With these another process opens the same sink.
  std::string adapter;
  SinkHandle handle;
  bool writes_table = false;
  /// Whether no script can tell its parts apart, so that each task of a cluster may write one of its own.
  bool has_free_parts = false;
};

}  // namespace galley

#pragma once

#include <memory>

#include "spi/sink.h"

namespace galley {

/// The transaction for a destination on S3 or HDFS, reached as the options say. Null for a local one.
///
/// Files are uploaded as they are written, but none is published before `commit`. Then they appear one by one, each
/// complete, and stale parts are deleted last. A `FolderClaim` keeps other runs out meanwhile.
std::shared_ptr<Transaction> begin_remote(Destination destination, const Options& options, const WriteContext& context);

}  // namespace galley

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "spi/sink.h"

// The tasks of a cluster write to a local folder that all machines share. The driver makes one hidden folder for the
// attempts, and each makes its own in that. None makes a folder above its own, so once the driver has removed theirs,
// those that are still running can only fail.
namespace galley {

/// A receipt is a list of these.
struct AttemptedFile {
  /// Below the destination.
  std::string name;
  /// Below the folder of the attempts.
  std::string path;
  std::uint64_t size = 0;
};

/// For the driver: makes the folder of the attempts in a workspace, and gives its path.
std::string open_attempts(const std::string& workspace);
/// Removes that folder, if the workspace has one.
void close_attempts(const std::string& workspace);

/// For a task. `destination` is for errors.
std::unique_ptr<WriteAttempt> begin_attempt(const std::string& attempts, const std::string& destination,
                                            const WriteContext& context, const std::string& name);

}  // namespace galley

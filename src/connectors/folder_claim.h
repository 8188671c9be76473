#pragma once

#include <future>
#include <memory>
#include <string>

#include "base/console.h"
#include "connectors/remote_store.h"

namespace galley {

/// Keeps other runs from publishing in a remote folder.
///
/// A run puts a file with a name of its own below the folder, and holds the claim if a listing then shows no other.
/// That needs no more of a store than that listings show what was written. The holder keeps changing the name, so one
/// that stays for long is a killed run's, whatever the machines' clocks say.
class FolderClaim {
 public:
  /// Waits for other runs, which can be interrupted.
  FolderClaim(const RemoteStore& store, const std::string& folder, Console& console);
  FolderClaim(const FolderClaim&) = delete;
  ~FolderClaim();

  /// It is an error if the claim has not been renewed for so long that another run may soon take it. Any thread may
  /// call.
  void check() const;

 private:
  class Keeper;

  std::string folder_;
  Console& console_;
  std::shared_ptr<Keeper> keeper_;
  std::shared_future<void> ended_;
};

}  // namespace galley

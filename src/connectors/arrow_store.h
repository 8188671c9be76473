#pragma once

#include <arrow/filesystem/filesystem.h>

#include "base/error.h"
#include "connectors/remote_store.h"

namespace galley {

/// The part of a store that any of Arrow's file systems does alike.
class ArrowStore : public RemoteStore {
 public:
  std::optional<FileEntry> status(const std::string& path) const override;
  std::vector<FileEntry> list(const std::string& folder, bool at_any_depth) const final;
  void read(const std::string& path, std::uint64_t size, std::uint64_t offset, std::span<char> into) const final;

  /// The path as Arrow spells it.
  virtual std::string inner(const std::string& path) const = 0;
  /// `cannot ACTION PATH at SERVER: CAUSE`.
  virtual Error failure(std::string_view action, const std::string& path, std::string cause) const = 0;

  void check(std::string_view action, const std::string& path, const arrow::Status& status) const {
    if (!status.ok()) throw failure(action, path, status.message());
  }

  template <class Value>
  Value checked(std::string_view action, const std::string& path, arrow::Result<Value> result) const {
    check(action, path, result.status());
    return std::move(result).ValueUnsafe();
  }

  arrow::fs::FileSystem& system() const { return *system_; }

 protected:
  explicit ArrowStore(std::shared_ptr<arrow::fs::FileSystem> system) : system_(std::move(system)) {}

 private:
  std::shared_ptr<arrow::fs::FileSystem> system_;
};

}  // namespace galley

#pragma once

#include <string>

#include "spi/sink.h"

namespace galley {

/// Lets a sink write straight into a folder.
class PlainFolder final : public Transaction {
 public:
  explicit PlainFolder(std::string path) : path_(std::move(path)) {}

  File append_to(const std::string& name) override { return File::append_to(path_ + '/' + name); }
  void commit() override {}

 private:
  std::string path_;
};

}  // namespace galley

#pragma once

#include <functional>
#include <string_view>

#include "spi/sink.h"

namespace galley {

/// The part of a sink that is the same for all formats of files: where they go.
class FileSink : public Sink {
 public:
  Destination destination() const final { return destination_; }

 protected:
  FileSink(const SinkHandle& handle, std::function<bool(std::string_view)> is_part);

 private:
  Destination destination_;
};

}  // namespace galley

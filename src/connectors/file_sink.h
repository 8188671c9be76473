#pragma once

#include <functional>
#include <string_view>

#include "spi/sink.h"

namespace galley {

/// The part of a sink that is the same for all formats of files: where they go.
class FileSink : public Sink {
 public:
  Destination destination() const final { return destination_; }
  std::shared_ptr<Transaction> begin(const WriteContext& context) const final;

 protected:
  FileSink(const SinkHandle& handle, std::function<bool(std::string_view)> is_part);

 private:
  Destination destination_;
  Options options_;
};

/// `options`, and after them those for S3. Every adapter that writes files declares them.
std::vector<OptionSpec> with_upload_options(std::vector<OptionSpec> options);

}  // namespace galley

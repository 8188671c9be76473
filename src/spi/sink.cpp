#include "spi/sink.h"

#include "base/error.h"

namespace galley {

File Transaction::append_to(const std::string& name) {
  throw Error(Code::internal, "internal error: {} is written to an output that has no files", name);
}

}  // namespace galley

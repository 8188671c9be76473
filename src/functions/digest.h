#pragma once

#include <memory>
#include <string_view>

#include "spi/scalar.h"

namespace galley {

/// A message digest, by the name that Java gives it. An unknown name is an error.
class Digest : public Prepared {
 public:
  explicit Digest(std::string_view name);
  ~Digest();

  /// The digest of `bytes` in lower-case hexadecimal.
  std::string_view hex(std::string_view bytes, TextArena& arena);

 private:
  class OpenSsl;

  /// Null for MD2, which OpenSSL is built without.
  std::unique_ptr<OpenSsl> openssl_;
};

}  // namespace galley

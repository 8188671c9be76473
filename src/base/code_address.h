#pragma once

#include <cstdint>
#include <string>

namespace galley {

/// Where a function is, in a form that holds for every process that has loaded the same file.
struct CodeAddress {
  /// The name of the library, without its folder. It is empty for the program itself.
  std::string library;
  /// Tells one build of it from another.
  std::uint64_t fingerprint = 0;
  std::uint64_t offset = 0;
};

CodeAddress address_of(const void* code);
/// It is an error if this process lacks the library, or has another build of it.
void* code_at(const CodeAddress& address);

}  // namespace galley

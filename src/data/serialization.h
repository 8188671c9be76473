#pragma once

#include <string>
#include <string_view>

#include "data/vector.h"

// Vectors as bytes, for this process's own temporary files. It is no format for storage, and reading trusts it.
namespace galley {

void append_serialized(std::string& out, const Vector& vector);

/// Reads a vector from the front of `bytes`, and moves past it. Its texts point into the bytes, and its origins at the
/// same locators as before, so `backing` must keep both alive.
Vector read_serialized(std::string_view& bytes, const Backing& backing);

// The same for one value, which owns its texts when it is read.
void append_serialized(std::string& out, const Value& value);
Value read_serialized_value(std::string_view& bytes);

}  // namespace galley

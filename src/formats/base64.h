#pragma once

#include <string_view>

#include "data/text_arena.h"

namespace galley {

inline constexpr std::string_view base64_alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Padded, and on one line.
std::string_view encode_base64(std::string_view bytes, TextArena& arena);

/// The padding may be left out. Any other fault is an error.
std::string_view decode_base64(std::string_view text, TextArena& arena);

}  // namespace galley

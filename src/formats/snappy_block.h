#pragma once

#include <span>
#include <string_view>

namespace galley {

/// So many bytes after the output of `decompress_snappy_block` are its to use.
inline constexpr std::size_t snappy_scratch_bytes = 2304;

/// Raw Snappy, without frames. False if the block is damaged, or does not fill `out` exactly.
bool decompress_snappy_block(std::string_view block, std::span<char> out, bool may_use_avx512 = true);

}  // namespace galley

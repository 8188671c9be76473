#pragma once

#include "translate/function.h"

// The longer rewrites of `encoding_functions`.
namespace galley::translate {

Value fnv_hash(Call& call);
Value murmur_hash(Call& call);
/// Of the first argument.
Value seeded_murmur_hash(const Call& call, std::uint64_t seed);
/// aes_encrypt() or aes_decrypt(), by the call's name.
Value aes(Call& call);
Value parse_url(Call& call);
Value get_json_object(Call& call);

}  // namespace galley::translate

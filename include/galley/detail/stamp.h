#pragma once

#include <string>

#include "galley/detail/version.h"

#if !defined(__GLIBCXX__) || !_GLIBCXX_USE_CXX11_ABI || defined(_GLIBCXX_DEBUG)
#error \
    "a plug-in shares strings and vectors with Galley, so it needs libstdc++, in its default ABI and not in debug mode"
#endif

// Private: each object file says in a section of its own what it was built against. Galley reads that from the file,
// and so can refuse a library without loading it.
#define GALLEY_STAMP_SECTION ".galley_stamps"
#define GALLEY_STAMP [[gnu::section(GALLEY_STAMP_SECTION), gnu::used, gnu::retain]] static constexpr char

namespace galley::plugin::detail {

GALLEY_STAMP version_stamp[] = "version " GALLEY_VERSION_TEXT;
GALLEY_STAMP headers_stamp[] = "headers " GALLEY_HEADERS_DIGEST;

}  // namespace galley::plugin::detail

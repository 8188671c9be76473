# Writes the headers that say what a plug-in is built against. It runs as a script too, whenever a header has changed.
#
# Takes PROJECT_SOURCE_DIR, PROJECT_BINARY_DIR and PROJECT_VERSION. Sets public_headers and internal_headers, from the
# source folder, and stamp_folder.
cmake_policy(VERSION 3.29)
set(stamp_folder ${PROJECT_BINARY_DIR}/include/stamps)

set(internal_layers base data spi plan optimizer operations)
list(TRANSFORM internal_layers REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.h" OUTPUT_VARIABLE internal_patterns)
file(GLOB internal_headers RELATIVE ${PROJECT_SOURCE_DIR} ${internal_patterns})
file(GLOB_RECURSE public_headers RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include/*.h)

function(digest_of result)
  set(sums "")
  foreach(header IN LISTS ARGN)
    file(SHA256 ${PROJECT_SOURCE_DIR}/${header} sum)
    string(APPEND sums ${sum})
  endforeach()
  string(SHA256 sum "${sums}")
  string(SUBSTRING ${sum} 0 16 ${result})
  return(PROPAGATE ${result})
endfunction()

digest_of(public_digest ${public_headers})
digest_of(internal_digest ${internal_headers})

file(CONFIGURE OUTPUT ${stamp_folder}/galley/detail/version.h @ONLY CONTENT [[
#pragma once
#define GALLEY_VERSION_TEXT "@PROJECT_VERSION@"
#define GALLEY_HEADERS_DIGEST "@public_digest@"
]])
file(CONFIGURE OUTPUT ${stamp_folder}/galley/detail/internals_version.h @ONLY CONTENT [[
#pragma once
#define GALLEY_INTERNALS_DIGEST "@internal_digest@"
]])

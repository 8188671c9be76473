# The libFuzzer targets, which `./dev fuzz` builds with Clang. Only the parsers are compiled: the linker drops what no
# target reaches, so their sources may name functions that are not here.
cmake_minimum_required(VERSION 3.29)
project(GalleyFuzz LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${root}/cmake/Dependencies.cmake)

include_directories(${root}/src ${root}/tests)
add_compile_definitions(_GLIBCXX_ASSERTIONS GALLEY_TESTS="${root}/tests")
add_compile_options(-O1 -gline-tables-only -ffp-contract=off -ffunction-sections -fdata-sections
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined LINKER:--gc-sections LINKER:--as-needed)
link_libraries(fmt::fmt)

add_library(harness OBJECT harness.cpp)
target_precompile_headers(harness PRIVATE ${root}/cmake/prelude/base.h)

# Makes the library NAME_code of the sources that these patterns find in src/.
function(code name)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/src/\\0.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name}_code STATIC EXCLUDE_FROM_ALL ${sources})
endfunction()

code(base base/error base/number_text base/secrets base/source base/unicode)
code(data data/batch data/geometry data/spatial data/sql_type data/text_arena data/type data/value data/value_text
     data/vector data/wkt)
code(sql sql/*lexer sql/*parser sql/*printer sql/token_reader)
code(tdl tdl/*lexer tdl/*parser tdl/interpolation tdl/token_reader)
code(impala translate/*)
code(variables session/variables_file)
code(dates formats/zone_* functions/date_* functions/instant functions/sql_date_text functions/zone*)
code(plans cluster/messages data/serialization data/wire spi/source)
code(csv formats/base64 formats/csv_* formats/exact_text formats/spellings formats/sql_number_text formats/sql_geometry
     formats/sql_text formats/sql_time* formats/type_evidence formats/zone_*)
foreach(name base data sql tdl variables dates plans csv)
  target_precompile_headers(${name}_code REUSE_FROM harness)
endforeach()

target_sources(impala_code PRIVATE translation.cpp)
# It is two thirds of all the code, and compiles several times as fast like this.
target_compile_options(impala_code PRIVATE -O0)
target_precompile_headers(impala_code PRIVATE ${root}/cmake/prelude/base.h ${root}/src/translate/forms.h)
target_link_libraries(impala_code PRIVATE sql_code OpenSSL::Crypto)
target_link_libraries(dates_code PRIVATE ICU::uc ICU::i18n)
target_link_libraries(csv_code PRIVATE hwy::hwy simdjson::simdjson OpenSSL::Crypto)

# Makes the program NAME of NAME.cpp and these libraries.
function(target name)
  add_executable(${name} ${name}.cpp)
  list(TRANSFORM ARGN APPEND _code)
  target_link_libraries(${name} PRIVATE harness ${ARGN} base_code)
  target_precompile_headers(${name} REUSE_FROM harness)
endfunction()

target(tdl tdl sql data)
target(sql sql)
target(impala impala data)
target(variables variables data)
target(dates dates impala data)
target(plans plans data)
target(csv csv data)

add_library(mutator OBJECT EXCLUDE_FROM_ALL mutator.cpp)
# Its comparisons would pass for those of the code under test.
target_compile_options(mutator PRIVATE -fno-sanitize=all)
foreach(name tdl sql impala)
  target_link_libraries(${name} PRIVATE mutator)
endforeach()

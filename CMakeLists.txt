cmake_minimum_required(VERSION 4.0)
project(Galley VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)

# No fused multiply-add: a Double must come out the same on every processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
# GCC 16 gives this for temporaries in one branch of `?:`, which are destroyed correctly.
add_compile_options(-Wno-dangling-pointer)
# The same objects make the program and the library that Spark loads. Its build id tells executors from the driver's build.
add_compile_options(-fPIC -fno-semantic-interposition)
add_compile_definitions(GEOS_USE_ONLY_R_API PCRE2_CODE_UNIT_WIDTH=8 XXH_INLINE_ALL ZLIB_CONST)
add_link_options(LINKER:--as-needed LINKER:--build-id)
# A sanitizer calls dlopen for the program, and sees only the older kind of its search path.
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  add_link_options(LINKER:--disable-new-dtags)
endif()

# Where libgalley_llvm.so is.
list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR})

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)
include(cmake/Pages.cmake)

# Each row may use only the rows above it.
galley_layers(
  base
  data
  formats
  spi
  "functions connectors"
  plan
  eval
  optimizer
  exec
  "sql operations cluster"
  "tdl translate"
  session
  workbench
  "plugins repl server"
  spark
  cli)

# Its kernels take long to optimize, and a rebuild after editing one must stay short.
set_target_properties(galley_functions PROPERTIES UNITY_BUILD_BATCH_SIZE 4)
set_source_files_properties(src/functions/sql_logic.cpp src/functions/statistics.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# These work once for each statement, never for each row, and compile in half the time like this.
foreach(layer optimizer sql tdl session workbench repl server spark cli)
  target_compile_options(galley_${layer} PRIVATE -O1)
endforeach()
foreach(name driver local_cluster messages stages task)
  set_source_files_properties(src/cluster/${name}.cpp PROPERTIES COMPILE_OPTIONS -O1)
endforeach()
set_source_files_properties(src/sql/lambda_kernels.cpp src/session/results.cpp PROPERTIES COMPILE_OPTIONS -O2)
# A migration translates many thousand statements, and does nothing else.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  target_compile_options(galley_translate PRIVATE -O2)
endif()
foreach(name lexer token_reader printer expression_printer statement_printer)
  set_source_files_properties(src/sql/${name}.cpp PROPERTIES COMPILE_OPTIONS -O2)
endforeach()

# Highway includes the first three again for each instruction set, and fmt's full header must come before any use of fmt.
set_source_files_properties(src/formats/bit_runs.cpp src/formats/csv_index.cpp src/formats/delimited_writer.cpp
                            src/base/error.cpp src/base/source.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_link_libraries(galley_base PUBLIC fmt::fmt Threads::Threads)
target_link_libraries(galley_formats PRIVATE hwy::hwy simdjson::simdjson ZLIB::ZLIB BZip2::BZip2 zstd::libzstd_shared
                                             Snappy::snappy OpenSSL::Crypto pugixml::pugixml ${ISAL} ${LZ4} ${ICONV})
target_link_libraries(galley_functions PRIVATE PCRE2::8BIT OpenSSL::Crypto ICU::uc ICU::i18n ZLIB::ZLIB h3::h3
                                               GEOS::geos_c GeographicLib::GeographicLib)
target_link_libraries(galley_connectors PRIVATE Parquet::parquet_shared Arrow::arrow_shared ZLIB::ZLIB
                                                PostgreSQL::PostgreSQL ${SQLITE} ${ODBC} ${AWS_S3} ${AWS_CORE})
target_link_libraries(galley_eval PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(galley_cluster PRIVATE Arrow::arrow_shared)
target_link_libraries(galley_translate PRIVATE OpenSSL::Crypto)
target_link_libraries(galley_server PRIVATE OpenSSL::Crypto)
target_include_directories(galley_server SYSTEM PRIVATE ${HTTPLIB_HEADERS})
# Its header takes longer to optimize than requests would ever gain.
set_source_files_properties(src/server/http.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_definitions(galley_workbench PUBLIC GALLEY_VERSION="${PROJECT_VERSION}")

add_executable(galley src/cli/main.cpp src/cli/allocator.cpp)
target_link_libraries(galley PRIVATE galley_cli mimalloc)

include(cmake/Llvm.cmake)
include(cmake/Plugins.cmake)
include(cmake/Spark.cmake)
include(cmake/Install.cmake)

# With a sanitizer, optimizing these would take longer than all their tests.
if(CMAKE_CXX_FLAGS MATCHES sanitize)
  foreach(layer tdl translate session workbench plugins repl server spark cli)
    target_compile_options(galley_${layer} PRIVATE -O0)
  endforeach()
endif()

# What a program made for one job achieves, for the benchmarks.
add_executable(bespoke EXCLUDE_FROM_ALL bench/bespoke.cpp)
target_link_libraries(bespoke PRIVATE h3::h3 Threads::Threads)

# The tests preload it into the program, to make its calls fail.
add_library(galley_faults MODULE EXCLUDE_FROM_ALL tests/faults/inject.c)
target_include_directories(galley_faults SYSTEM PRIVATE $<TARGET_PROPERTY:mimalloc,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(galley_faults PRIVATE _GNU_SOURCE)
target_compile_options(galley_faults PRIVATE -O2 -std=gnu23 -fno-builtin)
# And this one, to run it many times with its libraries loaded once.
add_library(galley_forks MODULE EXCLUDE_FROM_ALL tests/faults/forks.c)
target_compile_definitions(galley_forks PRIVATE _GNU_SOURCE)
target_compile_options(galley_forks PRIVATE -O2 -std=gnu23)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*/*_test.cpp)
add_executable(galley_tests EXCLUDE_FROM_ALL ${test_sources})
target_include_directories(galley_tests PRIVATE tests)
target_compile_definitions(galley_tests PRIVATE GALLEY_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
# Tests spend their time in the libraries, and compile twice as fast like this.
target_compile_options(galley_tests PRIVATE -O0)
target_precompile_headers(galley_tests PRIVATE cmake/prelude/tests.h)
target_link_libraries(galley_tests PRIVATE galley_cli GTest::gtest_main GTest::gmock h3::h3)
add_dependencies(galley_tests galley_llvm)

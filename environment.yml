name: galley
channels:
  - conda-forge
dependencies:
  # toolchain
  - gxx_linux-64=16.2
  - sysroot_linux-64=2.34
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - lld=22.1            # mold 2.40 cannot link with GCC 16
  # engine
  - libarrow=25.0
  - libparquet=25.0
  - llvmdev=22.1
  - libhwy=1.4
  - mimalloc=3.2
  - fmt=12.2
  - xxhash=0.8
  - simdjson=4.6
  - pcre2=10.47
  - openssl=3.6
  - tzdata=2026c
  - h3=4.4
  - geos=3.14
  - geographiclib-cpp=2.7
  - pugixml=1.15
  - icu=78
  - zlib=1.3
  - isa-l=2.32
  - bzip2=1.0
  - zstd=1.5
  - lz4-c=1.10
  - snappy=1.2
  - libiconv=1.18
  - libpq=18
  - libsqlite=3
  - unixodbc=2.3
  - cpp-httplib=0.43
  # tests and linters
  - gtest=1.17
  - python=3.11
  - python-duckdb=1.5.1
  - clang-tools=22.1
  - clang-22=22.1       # builtin headers that clang-tidy needs
  - ruff=0.16
  - mypy=2.3
  - shellcheck=0.11
  - biome=2.4

name: galley-bench
channels:
  - conda-forge
dependencies:
  - python-duckdb=1.5.1
  - polars=1.44
  - sqlglot=28.10

# The last DuckDB that has the generators of TPC-H and TPC-DS built in.
name: galley-tpc
channels:
  - conda-forge
dependencies:
  - python-duckdb=1.1.3

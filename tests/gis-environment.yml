name: galley-gis
channels:
  - conda-forge
dependencies:
  - python=3.12
  - geopandas-base
  - pyproj
  - pyarrow
  - pyogrio
  - libgdal-arrow-parquet

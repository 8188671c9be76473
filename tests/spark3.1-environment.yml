name: galley-spark3.1
channels:
  - conda-forge
dependencies:
  - python=3.9
  - pyspark=3.1.3
  - openjdk=11

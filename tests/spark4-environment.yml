name: galley-spark4
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pyspark=4
  - openjdk=17

name: galley-spark
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pyspark=3.5
  - openjdk=17

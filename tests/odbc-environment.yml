# The driver needs an older libpq than the server's, so it has an environment of its own.
name: galley-odbc
channels:
  - conda-forge
dependencies:
  - psqlodbc=17

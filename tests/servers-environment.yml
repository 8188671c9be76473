name: galley-servers
channels:
  - conda-forge
dependencies:
  - postgresql=18
  - minio-server=2025.01

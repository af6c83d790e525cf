# A Dask cluster inside the launching process, on loopback.
kind: local

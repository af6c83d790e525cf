# A Dask cluster inside the launching process, on loopback.
kind: local
workers: null    # cores to use; null takes all
chunk: null      # trials a task; null fits it to the game's speed
dashboard: false # serve Dask's dashboard for a short run too

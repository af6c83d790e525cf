# A Dask cluster inside the launching process. It opens no socket.
kind: local
workers: null    # cores to use; null takes all
chunk: null      # trials a task; null fits it to the game's speed
dashboard: false # serve Dask's dashboard, to everyone on this machine

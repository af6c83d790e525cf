# A running `dask scheduler`: cluster=remote cluster.address=tcp://HOST:8786
kind: remote
address: null
scheduler_file: null
timeout: 5       # seconds to wait for the scheduler and a first worker
workers: null    # cores to use; null takes all
chunk: null      # trials a task; null fits it to the game's speed

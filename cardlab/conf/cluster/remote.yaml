# A running `dask scheduler`: cluster=remote cluster.address=tcp://HOST:8786
kind: remote

# Workers as Slurm jobs: cluster=slurm cluster.workers=64 cluster.interface=ib0
kind: slurm
workers: 32           # cores to ask for, in all
chunk: null           # trials a task; null fits it to the game's speed
cores: 8              # of one job, as are the next four
memory: 4GB
walltime: "01:00:00"
queue: null
account: null
interface: null       # the network that nodes can reach, such as ib0
timeout: 86_400       # seconds to wait in the queue
dashboard: false      # serve Dask's dashboard, to everyone on this machine
options: {}           # further arguments of dask_jobqueue.SLURMCluster

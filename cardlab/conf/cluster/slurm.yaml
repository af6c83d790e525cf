# Workers as Slurm jobs: cluster=slurm cluster.workers=64 cluster.interface=ib0
kind: slurm

# A cluster's settings, for `affectnet submit --cluster FILE`. Every one is optional, and flags win.
partition: gpu
account: my-lab
gpus_per_node: 4
cpus_per_task: 4
time: 4:00:00
sbatch:
  mem: 64G
  exclusive: true
setup:
  - module load cuda
  - export NCCL_SOCKET_IFNAME=ib0

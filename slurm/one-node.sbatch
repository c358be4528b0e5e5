#!/bin/bash
# One run on one node. The arguments are those of `affectnet fit`:
#
#   sbatch slurm/one-node.sbatch --config liar --data_root ~/data --run_dir checkpoints/liar
#
# For more GPUs, raise --ntasks-per-node and --gpus-per-node together.

#SBATCH --job-name=affectnet
#SBATCH --output=affectnet-%j.log
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
#SBATCH --requeue

set -e
# Load modules and activate your environment here, or before you call sbatch.
source "$("${AFFECTNET_PYTHON:-python}" -m affectnet.cluster)/launch.sh"

launch -m affectnet fit "$@"

#!/bin/bash
# One run on several nodes, with one task for each GPU. The arguments are those of `affectnet fit`:
#
#   sbatch --nodes=4 slurm/multi-node.sbatch --config multitask --data_root ~/data --run_dir checkpoints/multitask
#
# The run folder must be on a file system that all the nodes share.

#SBATCH --job-name=affectnet
#SBATCH --output=affectnet-%j.log
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
#SBATCH --requeue

set -e
# Load modules and activate your environment here, or before you call sbatch.
source "$("${AFFECTNET_PYTHON:-python}" -m affectnet.cluster)/launch.sh"

launch -m affectnet fit "$@"

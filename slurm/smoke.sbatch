#!/bin/bash
# Checks NCCL, file locks, mixed precision and resume on this cluster. It needs no data and no network:
#
#   sbatch slurm/smoke.sbatch [FOLDER]
#
# FOLDER, by default the current one, should be on the file system that will hold your runs.
# The log ends with the verdict.

#SBATCH --job-name=affectnet-smoke
#SBATCH --output=affectnet-smoke-%j.log
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=5
#SBATCH --no-requeue

set -e
trap 'echo "SMOKE TEST $verdict"' EXIT
verdict=FAILED

# Load modules and activate your environment here, or before you call sbatch.
source "$("${AFFECTNET_PYTHON:-python}" -m affectnet.cluster)/launch.sh"

scratch=$(mktemp -d "${1:-.}/affectnet-smoke-XXXXXX")
export AFFECTNET_HOME=$scratch NCCL_DEBUG=${NCCL_DEBUG:-WARN} HF_HUB_DISABLE_PROGRESS_BARS=1
launch -W ignore -m affectnet.cluster.smoke "$scratch"
verdict=PASSED
rm -rf "$scratch"

#!/bin/bash
# One run for each seed, in FOLDER/seed-<k> and one W&B group. After FOLDER come the arguments of `affectnet fit`:
#
#   sbatch --array=0-9 slurm/seeds.sbatch checkpoints/liar --config liar --data_root ~/data

#SBATCH --job-name=affectnet
#SBATCH --output=affectnet-%A_%a.log
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=1
#SBATCH --cpus-per-task=4
#SBATCH --time=4:00:00
#SBATCH --array=0-4
#SBATCH --signal=USR1@300
#SBATCH --open-mode=append
#SBATCH --requeue

set -e
# Load modules and activate your environment here, or before you call sbatch.
source "$("${AFFECTNET_PYTHON:-python}" -m affectnet.cluster)/launch.sh"

folder=${1:?Give the folder for the runs first.}
launch -m affectnet fit --wandb.group "$(basename "$folder")" "${@:2}" \
    --seed_everything "$SLURM_ARRAY_TASK_ID" --run_dir "$folder/seed-$SLURM_ARRAY_TASK_ID"

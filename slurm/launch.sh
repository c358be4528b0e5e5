# Shared by every affectnet job: `launch ARGUMENTS` runs `$AFFECTNET_PYTHON ARGUMENTS` once for each task.
trap '' USR1  # Slurm's warning is for the tasks

launch() {
    # The ranks meet on the first node, whose Slurm name need not be a host name.
    local first
    first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
    export MASTER_ADDR=${MASTER_ADDR:-$(scontrol show node "$first" | sed -n 's/.*NodeAddr=\([^ ]*\).*/\1/p')}
    export OMP_NUM_THREADS=${OMP_NUM_THREADS:-${SLURM_CPUS_PER_TASK:-1}}

    # USR1 would kill a Python that is still starting. Hold it back; with coreutils before 8.31, drop it.
    local shield=(env --block-signal=USR1)
    "${shield[@]}" true 2> /dev/null || shield=(bash -c 'trap "" USR1; exec "$@"' shield)

    trap : TERM  # stay until the tasks have saved
    srun --kill-on-bad-exit --wait=0 --export=ALL ${SLURM_CPUS_PER_TASK:+"--cpus-per-task=$SLURM_CPUS_PER_TASK"} \
        "${shield[@]}" "${AFFECTNET_PYTHON:-python}" "$@"
}

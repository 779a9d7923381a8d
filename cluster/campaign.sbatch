#!/bin/sh
# One shard of a fuzzing campaign for each task of a Slurm job array:
#
#   sbatch --array=0-63 cluster/campaign.sbatch 64 target/release/schedfuzz tqgmx --runs 1000000000 --out shards
#   target/release/schedfuzz merge shards
#
# The number of shards is an argument, and not the size of the array, so that the shards which `merge`
# lists as missing can be submitted alone. A task may be requeued at any moment: its summary is whole or
# absent, and a second run writes the same one. Slurm often allows no index above 1,000, so FIRST_SHARD in
# the environment is added to each. A task has as many threads as --cpus-per-task gives it, by default one.
#
#SBATCH --job-name=schedfuzz
#SBATCH --requeue
#SBATCH --open-mode=append
set -eu

if [ $# -lt 3 ] || [ -z "${SLURM_ARRAY_TASK_ID:-}" ]; then
    echo "usage: sbatch --array=0-LAST campaign.sbatch SHARDS PROGRAM MODEL [OPTIONS OF fuzz]" >&2
    exit 2
fi
shards=$1 program=$2
shift 2

exec "$program" fuzz --keep-going --threads "${SLURM_CPUS_PER_TASK:-1}" "$@" \
    --shard "$((${FIRST_SHARD:-0} + SLURM_ARRAY_TASK_ID))/$shards"

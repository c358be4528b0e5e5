#!/bin/bash
# Trains the recipes of docs/results.md one seed at a time, and records each. The same command again continues.
#
#     benchmarks/recipes.sh ~/data [NAME...]
#
# It needs GNU time. The runs go to $RUNS, by default checkpoints/results. rumoureval2019-veracity reads the stances
# of rumoureval2019's model of the same seed, in place of training its own stage, so that one comes first.
set -euo pipefail
data=$1 wanted=${*:2} runs=${RUNS:-checkpoints/results} here=$(dirname "$0")

measure() {
    local name=$1 seeds=$2 folder=$runs/$1 seed
    shift 2
    [[ -z $wanted || " $wanted " == *" $name "* ]] || return 0
    mkdir -p "$folder"
    for ((seed = 0; seed < seeds; seed++)); do
        [[ -e $folder/seed-$seed/metrics.json ]] || command time -qa -o "$folder/costs" -f '%e %M' \
            affectnet fit --config "${@/%seed-K/seed-$seed}" --data_root "$data" --seed_everything $seed --run_dir "$folder/seed-$seed"
    done
    read -r minutes peak < <(awk -v seeds="$seeds" \
        '{ seconds += $1; if ($2 > kib) kib = $2 } END { print seconds / 60 / seeds, kib * 1024 / 1e9 }' "$folder/costs")
    python "$here/record.py" "$folder" --minutes "$minutes" --peak_gb "$peak" \
        --command "affectnet fit --config $* --data_root ~/data"
    python "$here/results_page.py"
}

#       name                    seeds  recipe and flags
measure rumoureval2017          3      rumoureval2017
measure rumoureval2019          3      rumoureval2019
measure rumoureval2019-veracity 3      rumoureval2019-veracity --data.signals.stances.path "$runs/rumoureval2019/seed-K"
measure politifact              3      politifact
measure liar                    3      liar
measure fakenewsnet-politifact  3      fakenewsnet --data.corpora.fakenewsnet.subset politifact
measure fakenewsnet-gossipcop   1      fakenewsnet --data.corpora.fakenewsnet.subset gossipcop
measure goemotions              1      goemotions --trainer.max_epochs 2
measure arabic                  1      arabic --encoder FacebookAI/xlm-roberta-base --model.pooling mean --model.learning_rate 4e-5
measure multitask               1      multitask
measure liar-speaker            1      liar-speaker

import signal
import subprocess
import sys

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from affectnet.cli.main import run
from affectnet.experiments import sweep as sweeping
from affectnet.experiments.config import load_config
from affectnet.storage.claim import claim
from affectnet.training import slurm
from affectnet.training.module import AffectNetModule
from tests.cluster import running_cluster, wait_until, why_not
from tests.interruptions import Interruption, interrupt
from tests.support import COMMAND, claims, read_history, read_jsonl, read_metrics, write_csv

RATE = "--param=model.learning_rate=log:1e-4:1e-2"


@pytest.fixture(scope="module")
def command(tiny, tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("table"), claims(150)
    for index, row in enumerate(rows):  # odd sizes, so that the majority baseline differs between the splits
        row["split"] = "train" if index < 100 else "test" if index < 121 else "validation"
    table = write_csv(folder / "claims.csv", rows)

    def make(folder, *options):
        base = ["sweep", "--config", tiny, "--train_file", table, "--trainer.val_check_interval=4", "--run_dir", folder]
        return [*map(str, base), *map(str, options)]

    return make


@pytest.fixture(scope="module")
def undisturbed(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert run(command(folder, RATE, "--trials=3")) == 0
    return folder


def trials(folder):
    """As any other tool would read them, with Optuna's own backend."""
    storage = JournalStorage(JournalFileBackend(str(folder / "journal.jsonl")))
    return optuna.load_study(study_name="sweep", storage=storage).trials


def states(folder):
    return [trial.state.name for trial in trials(folder)]


def assert_same_sweep(folder, other):
    ours, theirs = ([(t.params, t.value, t.intermediate_values) for t in trials(own)] for own in (folder, other))
    assert ours == theirs
    for name in (f"trial-{number}" for number in range(len(ours))):
        assert read_history(folder / name) == read_history(other / name)


def test_a_sweep_ends_with_a_config_that_fit_runs(cli, command, tmp_path):
    space, folder = tmp_path / "space.yaml", tmp_path / "search"
    space.write_text("model:\n  pooling: [cls, mean]\n  dropout: float:0:0.3\ndata.batch_size: int:4:8:4\n")
    outcome = cli(*command(folder, "--space", space, RATE, "--param=model.packed=choice:true,false", "--trials=3"))
    best = max(trials(folder), key=lambda trial: trial.value)
    assert states(folder) == ["COMPLETE"] * 3 and f"Trial {best.number} is the best" in outcome.out
    assert list(folder.rglob("*.ckpt")) == [folder / f"trial-{best.number}" / "best.ckpt"]
    for trial in trials(folder):
        config = load_config(folder / f"trial-{trial.number}" / "config.yaml")
        assert config.model.learning_rate == trial.params["model.learning_rate"]
        assert config.wandb.group == "search"

    cli("fit", "--config", folder / "best.yaml")
    assert read_history(folder / "best") == read_history(folder / f"trial-{best.number}")
    assert "test" in read_metrics(folder / "best")["table"]


def test_trials_never_score_the_test_rows(undisturbed):
    assert {path.name for path in undisturbed.glob("*/predictions/*")} == {"table.validation.jsonl"}
    scores = read_metrics(undisturbed / "trial-0")["table"]
    assert "test" not in scores
    gold = [row["label"] for row in read_jsonl(undisturbed / "trial-0/predictions/table.validation.jsonl")]
    assert scores["baselines"]["majority"]["accuracy"] in [pytest.approx(gold.count(own) / len(gold)) for own in gold]


def test_more_trials_extend_a_sweep_and_another_one_is_refused(cli, command, undisturbed, tmp_path):
    for count in (1, 3, 2):
        cli(*command(tmp_path, RATE, "--trials", count))
    assert_same_sweep(tmp_path, undisturbed)
    assert len({trial.params["model.learning_rate"] for trial in trials(tmp_path)}) == 3
    assert (
        "the search space has changed"
        in cli(*command(tmp_path, "--param=model.learning_rate=log:1e-5:1e-2"), fails=True).err
    )
    assert "data.batch_size was 8" in cli(*command(tmp_path, RATE, "--batch_size=4"), fails=True).err


def test_a_warned_or_killed_trial_continues(cli, command, undisturbed, tmp_path, monkeypatch):
    folder, requeued = tmp_path / "search", []
    arguments = command(folder, RATE, "--trials=3")
    with monkeypatch.context() as patch:
        patch.setenv("SLURM_JOB_ID", "7")
        patch.setattr(slurm, "requeue", requeued.append)
        patch.setattr(AffectNetModule, "validation_step", lambda *_: signal.raise_signal(signal.SIGUSR1))
        assert run(arguments) == 128 + signal.SIGUSR1
    assert requeued == ["7"]

    status, messages = interrupt(arguments, folder, Interruption("training", "SIGKILL", "group", 0.7))
    assert status == -signal.SIGKILL and "Resuming at step 4" in messages
    assert states(folder) == ["RUNNING"]
    assert "Resuming at step 8" in cli(*arguments).err
    assert_same_sweep(folder, undisturbed)


def test_workers_share_the_trials(command, tmp_path):
    arguments = [*COMMAND, *command(tmp_path, RATE, "--trials=5", "--no_pruning")]
    with subprocess.Popen(arguments) as first, subprocess.Popen(arguments) as second:
        assert (first.wait(240), second.wait(240)) == (0, 0)
    assert states(tmp_path) == ["COMPLETE"] * 5
    assert len({trial.params["model.learning_rate"] for trial in trials(tmp_path)}) == 5


def test_a_live_workers_trial_is_left_to_it(cli, command, tmp_path, monkeypatch):
    arguments = command(tmp_path, RATE, "--trials=2")
    with monkeypatch.context() as patch:
        patch.setattr(AffectNetModule, "on_test_start", lambda _: signal.raise_signal(signal.SIGTERM))
        assert run(arguments) == 128 + signal.SIGTERM
    with claim(tmp_path / ".claims" / "0"):
        assert "1 trial(s) are still with other workers" in cli(*arguments).out
    assert states(tmp_path) == ["RUNNING", "COMPLETE"]


def test_poor_trials_are_pruned_and_diverged_ones_fail(cli, command, tmp_path, monkeypatch):
    rates = ["1e30", "5e-3", "0"]
    monkeypatch.setattr(sweeping, "_RANDOM_TRIALS", 1)
    monkeypatch.setattr(sweeping.TPESampler, "sample_relative", lambda *_: {})
    monkeypatch.setattr(sweeping.TPESampler, "sample_independent", lambda _, study, trial, *rest: rates[trial.number])
    options = (
        f"--param=model.learning_rate=choice:{','.join(rates)}",
        "--trainer.max_steps=60",
        "--model.pooling=mean",
    )
    options += ("--trainer.val_check_interval=20",)
    assert "No trial was completed" in cli(*command(tmp_path, *options, "--trials=1"), fails=True).err
    cli(*command(tmp_path, *options, "--trials=2"))
    with monkeypatch.context() as patch:  # stopped between the verdict and the end of the trial
        patch.setattr(AffectNetModule, "on_test_start", lambda _: signal.raise_signal(signal.SIGTERM))
        assert run(command(tmp_path, *options, "--trials=3")) == 128 + signal.SIGTERM
    table = cli(*command(tmp_path, *options, "--trials=3")).out
    assert states(tmp_path) == ["FAIL", "COMPLETE", "PRUNED"] and "pruned" in table and "failed" in table
    assert int(read_history(tmp_path / "trial-2")[-1]["step"]) == 20
    assert list(tmp_path.rglob("*.ckpt")) == [tmp_path / "trial-1" / "best.ckpt"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--trials=2", "nothing to vary"),
        ("--trials=0", "above 0"),
        ("--space=missing.yaml", "no file"),
        ("--param=model.dropout", "KEY=RANGE"),
        ("--param=model.learning_rat=log:1e-5:1", "Did you mean model.learning_rate"),
        ("--param=model.learning_rate=log:0:1", "above 0 for log"),
        ("--param=model.learning_rate=float:1:0", "LOW below HIGH"),
        ("--param=model.learning_rate=float:0:inf", "cannot range"),
        ("--param=model.learning_rate=0.1", "cannot range"),
        ("--param=model.dropout=float:0:2", "between 0 and 1"),
        ("--param=model.pooling=choice:cls", "two or more"),
        ("--param=model.pooling=choice:cls,max", "cannot be 'max'"),
        ("--param=model.freeze_layers=int:0:3", "2 layers"),
        ("--param=data.batch_size=float:4:8", "data.batch_size cannot be"),
        ("--param=data.max_length=choice:64,9000", "at most 512"),
        ("--param=data.corpora.table.split.seed=int:0:9", "not be comparable"),
        ("--param=data.tasks.table.label_map.true=choice:a,b", "not be comparable"),
        ("--param=data.tasks.table.weight=float:1:2", "not be comparable"),
        ("--param=data.tasks.tabel.class_balance=float:0:1", "no task 'tabel'"),
        ("--param=trainer.max_epochs=int:1:3", "no effect"),
        ("--param=data.signals.emolex.measure=choice:count,frequency", "no task reads"),
        ("--param=run_dir=choice:a,b", "cannot be swept"),
        ("--trainer.devices=2", "one device"),
        ("--partition=gpu", "go with --workers"),
        ("--dry_run", "go with --workers"),
        ("--workers=21", "between 1 and --trials"),
    ],
)
def test_mistakes_are_refused_before_any_trial(option, message, cli, command, tmp_path):
    assert message in cli(*command(tmp_path, option), fails=True).err
    assert not list(tmp_path.iterdir())


def test_a_dry_run_prints_an_array_of_single_devices(cli, command, tmp_path):
    arguments = command(tmp_path, RATE, "--workers=3", "--no_pruning", "--dry_run")
    script = cli(*arguments).out
    assert "#SBATCH --array=0-2" in script and "sweep --trials=20 --no_pruning" in script
    assert "one device" in cli(*arguments, "--gpus_per_node=2", fails=True).err
    assert not list(tmp_path.iterdir())


@pytest.mark.slurm
@pytest.mark.xdist_group("slurm")
@pytest.mark.skipif(bool(why_not()), reason=why_not() or "")
def test_an_array_of_workers_survives_a_requeue(cli, command, tmp_path, monkeypatch):
    options = (RATE, "--trials=3", "--trainer.max_steps=300", "--trainer.val_check_interval=100")
    with running_cluster() as cluster:
        monkeypatch.setenv("SLURM_CONF", str(cluster.config))
        job = cli(*command(tmp_path, *options, "--workers=2", "--gpus_per_node=0")).out.strip()
        logs = [tmp_path / "slurm" / f"{job}_{index}.log" for index in range(2)]
        wait_until(lambda: logs[0].exists() and "Training for" in logs[0].read_text(), "a trial to start")
        cluster("scancel", "--signal=USR1", f"{job}_0")
        wait_until(lambda: not cluster("squeue", "--noheader"), "the workers to end")
        ended = [cluster.show(f"{job}_{index}") for index in range(2)]
    assert [(own["JobState"], own["Restarts"]) for own in ended] == [("COMPLETED", "1"), ("COMPLETED", "0")]
    assert states(tmp_path) == ["COMPLETE"] * 3
    assert "is the best" in "".join(log.read_text() for log in logs)
    assert load_config(tmp_path / "best.yaml").trainer.max_steps == 300


def test_help_loads_neither_torch_nor_optuna():
    arguments = [sys.executable, "-X", "importtime", "-m", "affectnet", "sweep", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert not {"torch", "optuna"} & set(done.stderr.split())

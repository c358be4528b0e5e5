"""A run that is stopped, however and whenever, ends as one that was not.

AFFECTNET_INTERRUPTIONS sets the number of random interruptions, and AFFECTNET_INTERRUPTIONS_SEED their seed.
"""

import errno
import functools
import os
import resource
import shutil
import signal
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager

import pytest
import torch
from pytorch_lightning.plugins import MixedPrecision

from affectnet.cli.main import run
from affectnet.errors import UserError
from affectnet.experiments import run as fitting
from affectnet.files import digest_files
from affectnet.storage import claim
from affectnet.storage.checkpoint import Checkpoint
from affectnet.storage.history import History
from affectnet.training.module import AffectNetModule
from affectnet.training.slurm import requeue
from tests.interruptions import draw_ordeals, interrupt
from tests.stopping import during_step, stop_at
from tests.support import assert_same_run, launch, read_history, read_weights

ORDEALS = draw_ordeals(
    int(os.environ.get("AFFECTNET_INTERRUPTIONS", 5)), int(os.environ.get("AFFECTNET_INTERRUPTIONS_SEED", 0))
)
# Long enough for four interruptions. Saves, log rows and validations fall on different steps.
LONG = ("--trainer.max_steps=44", "--trainer.val_check_interval=9", "--trainer.patience=null")
LONG += ("--checkpoint.every_steps=3", "--trainer.average_last=0.9")


@pytest.fixture(scope="module")
def command(tiny):
    def make(folder, *options):
        return ["fit", "--config", "quickstart", "--config", str(tiny), "--run_dir", str(folder), *options]

    return make


@pytest.fixture(scope="module")
def finish(command):
    def to_the_end(folder, *options):
        if "--trainer.devices=2" in options:
            launch(*command(folder, *options))
        else:
            assert run(command(folder, *options)) == 0
        return folder

    return to_the_end


@pytest.fixture(scope="module")
def undisturbed(finish, tmp_path_factory):
    return functools.cache(lambda *options: finish(tmp_path_factory.mktemp("undisturbed") / "run", *options))


@pytest.fixture(scope="module")
def tally(request):
    counts = Counter()
    yield counts
    with request.config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
        print(f"\n{counts.total()} interruptions ended in the undisturbed run's weights:")
        for (kind, ranks, phase), count in sorted(counts.items()):
            print(f"{count:4}  {kind:8} {ranks:19} {phase}")


@pytest.mark.parametrize("ordeal", ORDEALS, ids=lambda ordeal: f"{ordeal.ranks}x{ordeal.accumulation}")
def test_random_interruptions_change_nothing(ordeal, command, finish, undisturbed, tally, tmp_path):
    folder = tmp_path / "run"
    options = (*LONG, f"--trainer.devices={ordeal.ranks}", f"--trainer.accumulate_grad_batches={ordeal.accumulation}")
    for interruption in ordeal.interruptions:
        status, messages = interrupt(command(folder, *options), folder, interruption)
        story = f"{interruption}\n{messages}"
        assert status != 0 and not (folder / "metrics.json").exists(), story
        if interruption.signal != "SIGKILL":
            assert status == 128 + signal.Signals[interruption.signal] and "Traceback" not in messages, story
        for path in folder.glob("*.ckpt"):
            Checkpoint.load(path)

    assert_same_run(finish(folder, *options), undisturbed(*options))
    assert not list(folder.rglob("*.partial"))
    for own in ordeal.interruptions:
        tally[own.signal, f"{own.target} of {ordeal.ranks}", own.phase] += 1


def test_early_stopping_fires_at_the_same_step_across_resumes(command, finish, undisturbed, tmp_path, monkeypatch):
    options = ("--trainer.max_steps=60", "--trainer.val_check_interval=2", "--trainer.patience=2")
    expected = undisturbed(*options)
    last = int(read_history(expected)[-1]["step"])
    assert last < 60
    for step in (last - 1, last):  # with patience half spent, and just before the validation that ends it
        stop_at(step, command(tmp_path, *options))
    with monkeypatch.context() as patch:  # and once it has fired
        patch.setattr(AffectNetModule, "on_test_start", lambda _: signal.raise_signal(signal.SIGTERM))
        assert run(command(tmp_path, *options)) == 128 + signal.SIGTERM
    assert_same_run(finish(tmp_path, *options), expected)


def test_the_mean_of_the_weights_is_resumed(command, finish, undisturbed, tmp_path):
    options = ("--trainer.average_last=0.5", "--trainer.val_check_interval=4")
    for step in (6, 7, 9, 12):  # just before the first step that counts, on it, after a validation, and at the end
        stop_at(step, command(tmp_path, *options))
    assert_same_run(finish(tmp_path, *options), undisturbed(*options))


def test_resume_on_more_ranks_keeps_examples_and_schedule(command, finish, undisturbed, tmp_path):
    options = ("--model.dropout=0", "--model.encoder_dropout=0")
    stop_at(5, command(tmp_path, *options))
    folder, expected = finish(tmp_path, *options, "--trainer.devices=2"), undisturbed(*options)
    weights = [read_weights(own / "last.ckpt") for own in (folder, expected)]
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)  # one step moves a weight by up to 2e-3
    for row, other in zip(History(folder / "history.csv").read(), read_history(expected), strict=True):
        del row["examples_per_second"]
        assert row == pytest.approx({key: float(value) for key, value in other.items() if value}, rel=1e-4)


def test_the_fp16_loss_scale_is_resumed(command, finish, tmp_path, monkeypatch):
    make_trainer = fitting.make_trainer

    def with_scaler(*arguments):
        """Lightning itself scales only on a GPU."""
        trainer, scaler = make_trainer(*arguments), torch.amp.GradScaler("cpu", init_scale=4, growth_interval=2)
        trainer.strategy.precision_plugin = MixedPrecision("16-mixed", "cpu", scaler)
        return trainer

    monkeypatch.setattr(fitting, "make_trainer", with_scaler)
    stop_at(7, command(tmp_path / "stopped"))
    assert Checkpoint.load(tmp_path / "stopped" / "last.ckpt").resume["precision"]["scale"] == 32
    assert_same_run(finish(tmp_path / "stopped"), finish(tmp_path / "undisturbed"))


@contextmanager
def other_job(folder, **variables):
    """A process that holds the folder's claim until it is killed."""
    script = "import pathlib, sys; from affectnet.storage.claim import claim\n"
    script += "with claim(pathlib.Path(sys.argv[1])): print(flush=True); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, folder], env=os.environ | variables, **pipes) as job:
        assert job.stdout.readline()
        yield job
        job.kill()


def test_a_live_job_keeps_its_folder_and_a_killed_one_does_not(cli, command, trained, tmp_path, monkeypatch):
    monkeypatch.setattr(claim, "_PATIENCE", 0.1)
    with other_job(tmp_path) as job:
        assert f"in use by process {job.pid}" in cli(*command(tmp_path), fails=True).err
        assert not list(tmp_path.glob("[!.]*"))
    cli(*command(tmp_path))
    assert_same_run(tmp_path, trained)


def test_a_restarted_job_breaks_the_lock_of_its_dead_node(tmp_path, monkeypatch):
    with other_job(tmp_path, SLURM_JOB_ID="7"):
        monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
        monkeypatch.setenv("SLURM_JOB_ID", "8")
        with pytest.raises(claim.InUse, match="Slurm job 7"), claim.claim(tmp_path, wait=False):
            pass
        monkeypatch.setenv("SLURM_JOB_ID", "7")
        with claim.claim(tmp_path, wait=False):
            pass


class SmallDisk:
    """A real file system of a few megabytes."""

    def __init__(self, path):
        self.path = path

    def fill(self):
        (self.path / "filler").write_bytes(bytes(shutil.disk_usage(self.path).free - 50_000))

    def protect(self):
        subprocess.run(["mount", "-o", "remount,ro", self.path], check=True)

    def repair(self):
        subprocess.run(["mount", "-o", "remount,rw", self.path], check=True)
        (self.path / "filler").unlink(missing_ok=True)


class LimitedFolder(SmallDisk):
    """The nearest thing for a user who may not mount one."""

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, self.limits[1]))

    def protect(self):
        if os.geteuid() == 0:
            pytest.skip("root ignores permissions, and may not mount a read-only disk here")
        (self.path / "run").chmod(0o555)

    def repair(self):
        resource.setrlimit(resource.RLIMIT_FSIZE, self.limits)
        (self.path / "run").chmod(0o755)


@pytest.fixture
def disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    if os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0:
        yield SmallDisk(tmp_path)
        subprocess.run(["umount", "--lazy", tmp_path], check=True)
    else:
        yield LimitedFolder(tmp_path)
        LimitedFolder(tmp_path).repair()


@pytest.mark.parametrize("fault", ["full", "unwritable"])
def test_a_failed_write_is_clear_and_leaves_the_last_checkpoint(fault, disk, cli, command, trained):
    folder = disk.path / "run"
    stop_at(5, command(folder))
    saved = (folder / "last.ckpt").read_bytes()
    if fault == "unwritable":
        disk.protect()
    with during_step(7, disk.fill):
        message = cli(*command(folder), fails=True).err
    disk.repair()
    assert f"Cannot write {folder / 'last.ckpt' if fault == 'full' else folder}" in message
    assert (folder / "last.ckpt").read_bytes() == saved
    assert not list(folder.glob("*.partial"))
    cli(*command(folder))
    assert_same_run(folder, trained)


def test_history_drops_lost_steps_and_half_a_line(tmp_path):
    history = History(tmp_path / "history.csv")
    history.path.write_text("step,loss\n4,0.5\n8,0.4\n1")
    history.open(["step", "loss"], last_step=4)
    history.append({"step": 8, "loss": 0.3})
    assert history.path.read_text() == "step,loss\n4,0.5\n8,0.3\n"


def test_a_job_without_scontrol_says_that_it_is_saved_but_not_requeued(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(UserError, match="saved, but Slurm did not requeue job 7: scontrol is not"):
        requeue("7")


@pytest.mark.parametrize("name", ["last.ckpt", "history.csv", "run.json", "metrics.json"])
def test_a_file_that_the_disk_fails_to_look_up_is_not_taken_for_missing(cli, command, tmp_path, name):
    folder, stat = tmp_path / "run", os.stat
    stop_at(6, command(folder))
    before = digest_files(folder, "*.ckpt"), read_history(folder)

    def stale(path, **options):
        if str(path) == str(folder / name):
            raise OSError(errno.ESTALE, "Stale file handle", str(path))
        return stat(path, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "stat", stale)
        assert f"{name}: Stale file handle" in cli(*command(folder), fails=True).err
    assert (digest_files(folder, "*.ckpt"), read_history(folder)) == before

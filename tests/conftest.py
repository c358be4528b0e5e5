import os
import re
from dataclasses import dataclass

# Before any library reads them: tests reach no hub and no W&B, and run side by side on one thread each.
for name in [name for name in os.environ if name.startswith(("WANDB_", "SLURM_"))]:
    del os.environ[name]
os.environ.update(
    HF_HUB_OFFLINE="1",
    WANDB_MODE="offline",
    WANDB_ERROR_REPORTING="false",
    GLOO_SOCKET_IFNAME="lo",
    OMP_NUM_THREADS="1",
)

import pytest  # noqa: E402
import torch  # noqa: E402
import yaml  # noqa: E402

from affectnet.cli.main import run  # noqa: E402
from affectnet.corpora.catalog import FORMATS, SAMPLE, read_corpus  # noqa: E402
from affectnet.corpora.source import Source  # noqa: E402
from tests.layouts import conversations, lexicons, tables  # noqa: E402
from tests.support import FILLER, TOPICS  # noqa: E402


def pytest_configure(config):
    """The other tests expect a CPU's bit-identical results, so only `pytest -m gpu` sees the GPUs."""
    if config.getoption("markexpr") != "gpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("run `pytest -m gpu` on a machine with a GPU")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    os.environ["AFFECTNET_HOME"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    """Made-up corpora in every real layout."""
    root = tmp_path_factory.mktemp("data")
    folders = {part: part for entry in FORMATS.values() for part in entry.parts}
    for name, folder in (folders | {name: entry.folder for name, entry in FORMATS.items()}).items():
        if write := getattr(tables, f"write_{name}", None) or getattr(conversations, f"write_{name}", None):
            (root / folder).mkdir()
            write(root / folder)
    lexicons.write_lexicons(root / "lexicons", [*TOPICS["false"], *FILLER])
    return root


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, data_root):
    """A tiny RoBERTa that knows the words of the made-up corpora and of the bundled sample."""
    from tests.encoders import write_encoder

    texts = [SAMPLE.read_text(encoding="utf-8"), *FILLER, *TOPICS["true"], *TOPICS["false"]]
    for name in FORMATS.keys() - {"table", "sample"}:
        texts += [post.text for thread in read_corpus(name, Source(), data_root).threads for post in thread.posts]
    return write_encoder(tmp_path_factory.mktemp("encoder"), words=set(re.findall(r"\w+", " ".join(texts).lower())))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, encoder, data_root):
    """A config to lay over any recipe, which makes it train in a second."""
    path = tmp_path_factory.mktemp("config") / "tiny.yaml"
    settings = {
        "trainer": {"max_steps": 12, "precision": 32, "log_every_n_steps": 4},
        "model": {"encoder": str(encoder), "learning_rate": 2e-3, "head_rate_factor": 1},
        "data": {"root": str(data_root), "batch_size": 8},
        "wandb": {"mode": "disabled"},
    }
    path.write_text(yaml.safe_dump(settings))
    return path


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command line in this process. With `fails=True` it must end in a short message."""

    def call(*arguments, fails=False):
        capsys.readouterr()
        outcome = Outcome(run([str(argument) for argument in arguments]), *capsys.readouterr())
        assert (outcome.status != 0) == fails, outcome.err
        if fails:
            assert len(outcome.err[outcome.err.index("affectnet: ") :].splitlines()) <= 2, outcome.err
        return outcome

    return call


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny):
    """A finished run with all three heads. Tests must leave it as it is."""
    folder = tmp_path_factory.mktemp("trained") / "run"
    assert run(["fit", "--config", "quickstart", "--config", str(tiny), "--run_dir", str(folder)]) == 0
    return folder


@pytest.fixture
def quickstart(cli, tiny, tmp_path):
    """Train the tiny quickstart in a folder of this name, and return the folder."""

    def call(name, *flags):
        cli("fit", "--config", "quickstart", "--config", tiny, "--run_dir", tmp_path / name, *flags)
        return tmp_path / name

    return call

"""`affectnet export`"""

from argparse import Namespace
from pathlib import Path

from affectnet.cli.options import Commands
from affectnet.cli.printing import show
lazy from affectnet.inference.export import export


def register(commands: Commands) -> None:
    summary = "write a model as a Hugging Face folder or a small bundle"
    parser = commands.add_parser("export", help=summary, description=summary)
    parser.add_argument("checkpoint", metavar="RUN", help="a run folder or a .ckpt file")
    parser.add_argument("--output", "-o", type=Path, required=True, metavar="FOLDER", help="a new or empty folder")
    parser.add_argument("--task", action="append", help="export only this head; repeat it for several")
    parser.add_argument(
        "--format",
        default="auto",
        choices=["auto", "all", "pipeline", "encoder", "bundle"],
        help="by default `pipeline` for one head that reads only a text, and otherwise `all`",
    )
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    exported = export(options.checkpoint, options.output, tasks=options.task, format=options.format)
    lines = [
        f"{name}: transformers.pipeline('text-classification', {str(folder)!r}, top_k=None, truncation=True"
        f"{', trust_remote_code=True' * (name in exported.with_code)})"
        for name, folder in exported.pipelines.items()
    ]
    lines += [f"{name} needs the bundle: {why}." for name, why in exported.obstacles.items()]
    if exported.bundle:
        lines.append(f"The bundle: affectnet.Predictor.load({str(exported.bundle)!r})")
    if exported.encoder:
        lines.append(f"The encoder: transformers.AutoModel.from_pretrained({str(exported.encoder)!r})")
    show(*lines, *exported.warnings)

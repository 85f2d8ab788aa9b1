"""The `landslip` command."""

import argparse
import sys
from pathlib import Path

from landslip.errors import InputError


def workflow_home() -> Path:
    """The folder of the Snakefile: inside a wheel, or the root of a checkout."""
    packaged = Path(__file__).parent / "home"
    return packaged if packaged.exists() else Path(__file__).parents[2]


def _run(arguments: list[str]) -> None:
    from snakemake.cli import main as snakemake

    has_cores = any(word.startswith(("--cores", "-c", "--jobs", "-j", "--profile")) for word in arguments)
    if arguments and Path(arguments[0]).suffix in (".yaml", ".yml", ".json"):
        arguments = [*arguments[1:], "--configfile", arguments[0]]
    snakemake(
        [*arguments, *["--cores", "all"] * (not has_cores), "--snakefile", str(workflow_home() / "Snakefile")]
    )


def _check(config: Path) -> None:
    from landslip.config.study import load_study
    from landslip.workflow.check_study import check_study

    print(check_study(load_study(config)))


def _init(options: argparse.Namespace) -> None:
    from landslip.workflow.starter import starter_config

    if options.output.exists():
        raise InputError(f"{options.output} exists. Name another file with --output.")
    text = starter_config(options.files, options.dem, options.inventory, options.name or options.output.stem)
    options.output.write_text(text, "utf-8")
    print(f"{text}\nWrote {options.output}. Read it, then: landslip check {options.output}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="landslip", description="Landslide susceptibility maps from a DEM and an inventory."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    init = commands.add_parser("init", help="write a short config from your files")
    init.add_argument(
        "files", nargs="*", type=Path, help="the DEM, then the inventory, then any other layers"
    )
    init.add_argument("--dem", nargs="+", type=Path, help="the DEM or its tiles, if not the first file")
    init.add_argument("--inventory", nargs="+", type=Path, help="the inventories, if not the second file")
    init.add_argument("--name", help="the study's name (default: the config's)")
    init.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    init.set_defaults(act=_init)
    check = commands.add_parser("check", help="check a config and its data, and list every problem")
    check.add_argument("config", type=Path, nargs="?", default=Path("study.yaml"), help="default: study.yaml")
    check.add_argument("--configfile", type=Path, help="the same, as Snakemake spells it")
    check.set_defaults(act=lambda options: _check(options.configfile or options.config))
    commands.add_parser("run", help="run a study: landslip run study.yaml [target] [Snakemake's options]")
    return parser


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["run"]:
        return _run(arguments[1:])
    options = _parser().parse_args(arguments)
    try:
        options.act(options)
    except InputError as error:
        raise SystemExit(f"landslip: {error}") from None

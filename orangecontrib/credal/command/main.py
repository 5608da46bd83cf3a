"""The command's arguments, what it prints, and its exit codes."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..core.common.progress import Progress, never_falling, no_progress
from ..data.notices import collect
from ..data.words import counted, percent
from .score import score

#: Python ends with 1 after a crash, and argparse with 2 after a wrong argument.
DONE, BAD_INPUT, SHIFTED, INTERRUPTED = 0, 2, 3, 130


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m orangecontrib.credal")
    scoring = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "score",
        help="write a model's answers for the rows of a file",
        description="Write a model's answers for the rows of a file, in the file's order.",
        epilog=f"The exit code is {DONE} if all went well, {BAD_INPUT} if the input was bad and "
        f"nothing was written, and {SHIFTED} if the answers were written but the rows differ from "
        "the training data.",
    )
    scoring.add_argument(
        "model",
        metavar="MODEL",
        type=Path,
        help="an exported .json, or a .pkcls of Save Model, which can run code and must be trusted",
    )
    scoring.add_argument("data", metavar="DATA", type=Path, help="any file that Orange reads")
    scoring.add_argument(
        "-o",
        "--output",
        metavar="ANSWERS.csv",
        type=Path,
        required=True,
        help="replaced once the new file is whole",
    )
    scoring.add_argument(
        "--id",
        metavar="COLUMN",
        action="append",
        help="a column to copy to the answers; may be repeated (default: those that look like ids)",
    )
    return parser


@contextmanager
def _progress_line() -> Iterator[Progress]:
    """A log file gets no progress."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    shown = ""

    def show(share: float) -> None:
        nonlocal shown
        if (text := f"Scoring: {share:4.0%}") != shown:
            shown = text
            print(f"\r{text}", end="", file=sys.stderr, flush=True)

    try:
        yield never_falling(show)
    finally:
        print(f"\r{' ' * len(shown)}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def _warnings() -> Iterator[None]:
    """They are printed before an error too, as a guessed encoding may be its cause."""
    with collect() as notices:
        try:
            yield
        finally:
            for notice in notices:
                print(f"Warning: {notice}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        with _warnings(), _progress_line() as progress:
            scored = score(given.model, given.data, given.output, given.id, progress)
    except (ValueError, OSError) as error:
        print(f"Error: {error} Nothing was written.", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Stopped. Nothing was written.", file=sys.stderr)
        return INTERRUPTED
    print(
        f"Scored {counted(scored.n_rows, 'row')}, and decided {percent(scored.decided, 0)} of them."
    )
    return SHIFTED if scored.is_shifted else DONE

"""The commands, gathered into one program."""

from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from cayley.cli.choosing import check_not_a_key
from cayley.cli.draw import draw
from cayley.cli.evaluate import evaluate
from cayley.cli.export import export
from cayley.cli.gallery import gallery
from cayley.cli.info import info
from cayley.cli.learn import learn
from cayley.cli.play import play
from cayley.cli.solve import solve
from cayley.cli.walk import walk

app = typer.Typer(
    help="Solve and draw decision problems on groups. Try: cayley solve random-walk --png walk.png",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda word: word.replace("_", "-"),  # As the names are in Python.
    },
)


def show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("cayley-mdp"))
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", help="Show the version.", callback=show_version)
]


@app.callback()
def shared(version: Version = False) -> None:
    pass


class Command(TyperCommand):
    """A command that tells how to write a setting, if one is typed as an option."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer does not export its class for an unknown option.
            check_not_a_key(getattr(error, "option_name", ""))
            raise


for command in solve, evaluate, learn, draw, info, walk, play, export, gallery:
    app.command(cls=Command)(command)

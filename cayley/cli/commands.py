"""The commands and their options. Each imports what it needs when it runs."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import cayley
import solvers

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


def option(name: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(name, help=text, metavar=metavar)


Source = Annotated[
    str,
    typer.Argument(metavar="TASK", help="A gallery name, a .toml or .py file, or a presentation."),
]
Settings = Annotated[
    list[str] | None,
    typer.Argument(metavar="[KEY=VALUE]...", help="Gallery parameters, task keys or radius."),
]
Json = Annotated[bool, option("--json", "Print one JSON object.")]
Png = Annotated[Path | None, option("--png", "Write a picture: .png, .svg or .pdf.", "FILE")]
Csv = Annotated[Path | None, option("--csv", "Write the table for a spreadsheet.", "FILE")]
Every = Annotated[bool, option("--all", "List every state, however many.")]
Exact = Annotated[bool, option("--exact", "Work in fractions.")]
Symmetry = Annotated[bool, option("--symmetry", "Keep one state of each symmetric class.")]
Route = Annotated[str | None, option("--from", "Give the moves from this state.", "STATE")]
Horizon = Annotated[int | None, option("--horizon", "End every episode after this many steps.")]
Tolerance = Annotated[float, option("--tolerance", "The error allowed, relative to the values.")]
Epsilon = Annotated[float | None, option("--epsilon", "The chance of a random action.")]
POLICY = "uniform, an action to take everywhere, or a .json file such as solve --json prints."
Policy = Annotated[str, option("--policy", POLICY, "POLICY")]
Planner = Literal["auto", "policy-iteration", "value-iteration"]
Learner = Literal[
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "mc-control",
    "mc-exploring-starts",
    "mc-off-policy-control",
    "mc-prediction",
    "td-prediction",
]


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


@app.command()
def solve(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    every: Every = False,
    route: Route = None,
    exact: Exact = False,
    symmetry: Symmetry = False,
    method: Annotated[Planner, option("--method", "The planner.")] = "auto",
    epsilon: Epsilon = None,
    horizon: Horizon = None,
    tolerance: Tolerance = 1e-6,
) -> None:
    """Find the best policy and its values."""
    from cayley.cli import job, results

    with job.running(task, settings, as_json) as run:
        planner = getattr(solvers, "solve" if method == "auto" else method.replace("-", "_"))
        options = {"exact": exact, "horizon": horizon, "tolerance": tolerance}
        options["epsilon"] = epsilon or 0
        results.plan(run, lambda graph: planner(graph, **options), symmetry, every, route, png, csv)


@app.command()
def evaluate(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    every: Every = False,
    policy: Policy = "uniform",
    exact: Exact = False,
    symmetry: Symmetry = False,
    horizon: Horizon = None,
    tolerance: Tolerance = 1e-6,
) -> None:
    """Find the values of a given policy."""
    from cayley.cli import choosing, job, results

    with job.running(task, settings, as_json) as run:
        given = choosing.choose_policy(policy)
        options: Any = {"exact": exact, "horizon": horizon, "tolerance": tolerance}

        def planner(graph: Any) -> Any:
            return solvers.policy_evaluation(graph, given, **options)

        results.plan(run, planner, symmetry, every, None, png, csv)


@app.command()
def learn(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    csv: Csv = None,
    curve: Annotated[Path | None, option("--curve", "Plot the learning curve.", "FILE")] = None,
    every: Every = False,
    route: Route = None,
    method: Annotated[Learner, option("--method", "The learner.")] = "q-learning",
    episodes: Annotated[float | None, option("--episodes", "How many to play.", "N")] = None,
    max_steps: Annotated[int | None, option("--max-steps", "Cut an episode here.")] = None,
    seed: Annotated[int, option("--seed", "Fixes the result.")] = 0,
    epsilon: Epsilon = None,
    step_size: Annotated[float | None, option("--step-size", "A fixed step size.")] = None,
    policy: Annotated[str | None, option("--policy", f"To predict: {POLICY}", "POLICY")] = None,
    behaviour: Annotated[str | None, option("--behaviour", "To play instead.", "POLICY")] = None,
    every_visit: Annotated[bool | None, option("--every-visit", "Count every visit.")] = None,
    lam: Annotated[float | None, option("--lam", "The λ of TD(λ).")] = None,
    no_graph: Annotated[bool, option("--no-graph", "Store only the states met.")] = False,
) -> None:
    """Learn from sampled episodes, and compare with the exact answer."""
    from cayley.cli import choosing, job, learning, results

    with job.running(task, settings, as_json) as run:
        run.need_rewards()
        picture, plot, sheet = run.picture(png), run.picture(curve), run.draft(csv)
        graph = None if no_graph else learning.cheap_graph(run)
        if picture and graph is None:
            raise solvers.InputError("Without a graph there is nothing to draw. Try --curve.")
        own = {"epsilon": epsilon, "step_size": step_size, "every_visit": every_visit, "lam": lam}
        for key, text in ("policy", policy), ("behaviour", behaviour):
            own[key] = None if text is None else choosing.choose_policy(text)
        common = {"episodes": episodes, "max_steps": max_steps, "seed": seed}
        common["checkpoints"] = 50 if plot else None
        estimate, exact = learning.learn(run, graph, method, own, common)
        results.report_values(run, estimate, graph, every)
        learning.report_accuracy(run, estimate, exact, control="prediction" not in method)
        results.deliver(run, graph, estimate, route, picture, sheet)
        if plot:
            cayley.plot_learning({method: estimate}, exact, path=plot)


@app.command()
def draw(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
    layout: Annotated[str | None, option("--layout", "Not the automatic one.", "NAME")] = None,
    title: Annotated[str | None, option("--title", "A title for the picture.")] = None,
) -> None:
    """Draw the Cayley graph, by default to graph.png."""
    from cayley.cli import job

    if png is None and (png := Path("graph.png")).exists():
        raise solvers.InputError(f"{png} exists. Name the file to write with --png FILE.")
    with job.running(task, settings, as_json) as run:
        run.draw(run.picture(png), run.graph(symmetry), layout=layout, title=title)
        run.say(png=str(png))


@app.command()
def info(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    symmetry: Symmetry = False,
) -> None:
    """Give the order, growth and diameter."""
    from cayley.cli import job, results

    with job.running(task, settings, as_json) as run:
        picture, graph = run.picture(png), run.graph(symmetry)
        results.report_shape(run, graph)
        run.draw(picture, graph)


@app.command()
def walk(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    every: Every = False,
    policy: Policy = "uniform",
    exact: Exact = False,
    symmetry: Symmetry = False,
    distance: Annotated[float, option("--distance", "How near counts as mixed.")] = 0.25,
    steps: Annotated[int | None, option("--steps", "How far to follow the curve.")] = None,
) -> None:
    """Give a random walk's hitting and mixing times."""
    from cayley.cli import choosing, job, walking

    with job.running(task, settings, as_json) as run:
        picture, given = run.picture(png), choosing.choose_policy(policy)
        walking.report_hitting(run, given, exact, symmetry, every)
        walking.report_mixing(run, given, distance, steps, symmetry, picture)


@app.command()
def play(
    task: Source,
    settings: Settings = None,
    as_json: Json = False,
    png: Png = None,
    start: Annotated[str | None, option("--from", "Begin in this state.", "STATE")] = None,
    side: Annotated[
        Literal["agent", "opponent"] | None,
        option("--side", "Whose choices you make; the opponent's, if there is one."),
    ] = None,
    seed: Annotated[int | None, option("--seed", "Fixes the chance events.")] = None,
) -> None:
    """Play against the solved policy, or step through a task."""
    from cayley.cli import job, playing

    with job.running(task, settings, as_json) as run:
        picture, episode = run.picture(png), playing.Episode(run, side, seed)
        if picture:
            run.draw(picture, episode.graph or run.expand(), episode.solution)
        run.end_progress()
        episode.play(start)


@app.command()
def gallery(as_json: Json = False) -> None:
    """List the ready-made tasks and their parameters."""
    from inspect import signature

    from cayley.cli.terminal import table

    tasks: Any = {
        name: {
            "summary": (make.__doc__ or "").split("\n")[0],
            "parameters": {key: p.default for key, p in signature(make).parameters.items()},
        }
        for name, make in cayley.gallery.TASKS.items()
    }
    rows = [
        (name, " ".join(f"{k}={v}" for k, v in each["parameters"].items()), each["summary"])
        for name, each in tasks.items()
    ]
    print(json.dumps(tasks) if as_json else table(["task", "parameters", ""], rows))

"""A model from a UMB file."""

import json
import operator
import re
from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from solvers.formats.assembly import EdgeList, as_floats, assemble, discounted, started
from solvers.formats.umb.archive import Archive
from solvers.formats.umb.writing import NO_ACTION, NOTES_HEADING, PLAYERS, TOOL, Notes
from solvers.mdp.model import AGENT, CHANCE, OPPONENT, TERMINAL, Model, offsets
from solvers.mdp.states import Listed
from solvers.support.errors import InputError, listing, shorten, unknown
from solvers.support.numbers import Flags, Ints, Number

__all__ = ["from_umb"]

Condition: TypeAlias = str | Callable[[Mapping[str, Flags]], Flags]
"""A label, or a function from all the labels' masks to a mask."""

_SYSTEM = "transition-system"


def from_umb(
    path: str | PathLike[str],
    *,
    reward: str | None = None,
    terminal: Condition | None = None,
    reach: Condition | None = None,
    minimise: bool = False,
    discount: Number | str | None = None,
    agent: str | int | None = None,
) -> Model:
    """Return the model in a UMB file, as Storm, PRISM and `to_umb` write them.

    Such a file holds a Markov chain, an MDP or a turn-based game, with labels and rewards but no
    question. The keywords ask one. Nothing is written to disk.

    Parameters
    ----------
    path
        The file, compressed or not.
    reward
        The name of the rewards to add up. It may be left out where there is only one.
    terminal
        The label of the states where an episode ends, by default "terminal" if there is one. Or a
        function of all labels, such as `lambda label: label["done"] & ~label["safe"]`.
    reach
        In place of `reward`, a label or function: values are the probability of reaching it.
    minimise
        Negate the rewards, so that a value is minus the least total or probability.
    discount
        By default the one that `to_umb` wrote, or 1. With `reach` it is 1 unless it is given.
    agent
        In a game, the name or number of the player who maximises. All others are its opponent.

    Returns
    -------
    Model
        Its states have the file's numbers, and it starts in any of the initial ones.

    Raises
    ------
    InputError
        If the file is damaged, or has continuous time, observations or intervals.

    Examples
    --------
    >>> import solvers, tempfile
    >>> coin = solvers.from_arrays([[[0.5, 0.5], [0, 1]]], [1, 0], terminal=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     solvers.to_umb(coin, f"{folder}/coin.umb")
    ...     model = from_umb(f"{folder}/coin.umb")
    >>> solvers.solve(model, exact=True).value(0)
    Fraction(2, 1)
    """
    if reach is not None and reward is not None:
        raise InputError("Give reward= or reach=, and not both.")
    archive = Archive(path)
    _refuse_other_kinds(archive)
    own_notes = _notes(archive)
    notes = own_notes or Notes()
    edges, actions = _transitions(archive, notes.has_numbered_actions)
    count = len(edges.turn)
    labels = _labels(archive, count)
    turn = _turns(archive, agent)
    if own_notes and "chance" in labels:
        turn[labels["chance"]] = CHANCE
    if terminal is not None or "terminal" in labels:
        turn[_where("terminal" if terminal is None else terminal, labels, count)] = TERMINAL
    turn[edges.choice_counts == 0] = TERMINAL
    edges = edges._replace(turn=turn)

    if reach is None:
        edges = _without(edges._replace(reward=_rewards(archive, edges, reward)), turn == TERMINAL)
    else:
        edges = _paid_on_reaching(edges, _where(reach, labels, count), len(actions))
        actions = [*actions, "finish"]
    if minimise:
        edges = edges._replace(reward=0 - edges.reward)  # Plain negation would give −0.0.

    model = _assembled(edges, actions, _states(notes.labels, len(edges.turn)))
    model = replace(model, hidden=notes.hidden + len(model) - count)
    model = started(model, _start(archive, notes.start))
    if discount is None and reach is None:
        discount = notes.discount
    return discounted(model, discount)


def _refuse_other_kinds(archive: Archive) -> None:
    time = archive.field(str, _SYSTEM, "time")
    if time != "discrete":
        raise InputError(f"{archive.path} has {time} time, and only discrete time is read.")
    if archive.count("observations", default=0):
        raise InputError(f"{archive.path} is only partially observable, and such are not read.")


def _notes(archive: Archive) -> Notes | None:
    """Return what `to_umb` noted, or None for the file of another tool."""
    tool = archive.field(str, "file-data", "tool", default="")
    comment = archive.field(str, "model-data", "comment", default="")
    if tool != TOOL and not comment.startswith(NOTES_HEADING):  # Another tool may pass them on.
        return None
    try:
        notes = Notes(**json.loads(comment.removeprefix(NOTES_HEADING)))
        listed = archive.count("states") - operator.index(notes.hidden)
        is_sound = notes.hidden >= 0 and listed > 0
        is_sound &= notes.labels is None or list(map(type, notes.labels)) == [str] * listed
        is_sound &= notes.start is None or len(notes.start) == archive.count("initial-states")
    except (TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise archive.damaged("the comment that holds its discount and names does not fit it")
    return notes


def _transitions(archive: Archive, numbered: bool) -> tuple[EdgeList, list[Hashable]]:
    """Return the edges, with no turns or rewards yet, and the names of the actions."""
    states, choices, branches = map(archive.count, ("states", "choices", "branches"))
    if not states:
        raise archive.damaged("it has no states")
    target = archive.indices("branch-to-target.bin", branches, states)
    outcome_counts = archive.lengths("choice-to-branches.bin", choices, branches)
    choice_counts = archive.lengths("state-to-choices.bin", states, choices)
    probability = np.ones(branches)
    if "branch-to-probability.bin" in archive.files or branches > choices:
        type_keys = _SYSTEM, "branch-probability-type"
        probability = archive.numbers("branch-to-probability.bin", branches, *type_keys)
    action, names = _actions(archive, choice_counts, numbered)
    turn = np.full(states, AGENT, np.int8)
    reward = np.zeros(branches)
    return EdgeList(turn, choice_counts, action, outcome_counts, target, probability, reward), names


def _actions(archive: Archive, choice_counts: Ints, numbered: bool) -> tuple[Ints, list[Hashable]]:
    """Return each choice's action and their names, which differ within a state."""
    state = np.repeat(np.arange(len(choice_counts)), choice_counts)
    place = np.arange(len(state)) - offsets(choice_counts)[state]
    count = archive.count("choice-actions", default=0)
    folder = "actions/choices"
    if not count or f"{folder}/strings.bin" not in archive.files:
        return place, list(range(choice_counts.max()))
    given: Ints = np.zeros(len(state), np.int64)
    if count > 1:
        given = archive.indices(f"{folder}/values.bin", len(state), count, "<u4")
    texts = [text or NO_ACTION for text in archive.strings(folder, count)]
    first_with_text = {text: number for number, text in reversed(list(enumerate(texts)))}
    given = np.array([first_with_text[text] for text in texts])[given]
    _rename_repeats(state, given, texts)
    return given, [int(text) if numbered and _is_integer(text) else text for text in texts]


def _rename_repeats(state: Ints, action: Ints, texts: list[str]) -> None:
    """Make a state's second choice with one label "label (2)", and so on.

    This overwrites `action`, which is by choice, and adds the new names to `texts`.
    """
    count = len(texts)
    key = state * count + action
    order = np.argsort(key, kind="stable")
    earlier = np.empty_like(order)  # How many choices before this one have its state and label.
    earlier[order] = np.arange(len(key)) - np.searchsorted(key[order], key[order])
    is_repeat = earlier > 0
    codes, number = np.unique((earlier * count + action)[is_repeat], return_inverse=True)
    action[is_repeat] = count + number
    for code in codes.tolist():
        times_before, original = divmod(code, count)
        texts.append(f"{texts[original]} ({times_before + 1})")


def _annotations(archive: Archive, group: str) -> dict[str, str]:
    """Map the name that users know each annotation by to the one in its path."""
    entries = archive.field(dict, "annotations", group, default={})
    return {
        archive.field(str, "annotations", group, key, "alias", default=key): key for key in entries
    }


def _labels(archive: Archive, count: int) -> dict[str, Flags]:
    return {
        name: archive.flags(f"annotations/aps/{key}/states/values.bin", count)
        for name, key in _annotations(archive, "aps").items()
        if "states" in archive.field(list, "annotations", "aps", key, "applies-to")
    }


def _where(condition: Condition, labels: Mapping[str, Flags], count: int) -> Flags:
    if not (callable(condition) or isinstance(condition, str)):
        raise InputError(
            "terminal= and reach= take one label, or a function of the labels such as "
            f'lambda label: label["won"] | label["lost"]; not {shorten(repr(condition))}.'
        )
    try:
        mask = np.asarray(condition(labels) if callable(condition) else labels[condition])
    except KeyError as error:
        raise unknown("label", error.args[0], labels) from None
    if mask.dtype != bool or mask.shape != (count,):
        raise InputError("A function of the labels must return a mask, with a flag for each state.")
    return mask


def _turns(archive: Archive, agent: str | int | None) -> Ints:
    turn = np.full(archive.count("states"), AGENT, np.int8)
    players = archive.count("players")
    if players > 1:
        maximiser = _player_number(archive, agent, players)
        player = archive.indices("state-to-player.bin", len(turn), players, "<u4")
        turn[player != maximiser] = OPPONENT
    return turn


def _player_number(archive: Archive, agent: str | int | None, players: int) -> int:
    """Return the number of the player who maximises. Only our own games need not be told."""
    names: list[Any] = archive.field(list, _SYSTEM, "player-names", default=[])
    if agent is None:
        if names == PLAYERS:
            return PLAYERS.index("agent")
        raise InputError(
            f"{archive.path} is a game. Say with agent= which player maximises: "
            f"{listing(names or range(players))}."
        )
    number = names.index(agent) if agent in names else agent
    if number not in range(players):
        raise unknown("player", agent, names or range(players))
    return int(number)


def _rewards(archive: Archive, edges: EdgeList, name: str | None) -> NDArray[Any]:
    """Return each branch's reward: its own, with those of its choice and its state."""
    known = _annotations(archive, "rewards")
    if name is None and len(known) > 1:
        raise InputError(
            f"{archive.path} has several rewards. Choose with reward=: {listing(known)}."
        )
    if name is None and not known:
        return edges.reward
    if name is not None and name not in known:
        raise unknown("reward", name, known)
    key = next(iter(known.values())) if name is None else known[name]
    entry = "annotations", "rewards", key
    if archive.field(dict, *entry, "probability-type", default={}):
        raise InputError(f"{archive.path} has random rewards, which are not read from UMB.")
    branch_counts = {
        "states": np.diff(offsets(edges.outcome_counts)[offsets(edges.choice_counts)]),
        "choices": edges.outcome_counts,
        "branches": np.ones(len(edges.target), np.int64),
    }
    parts = []
    for items in archive.field(list, *entry, "applies-to"):
        if str(items) not in branch_counts:
            raise archive.damaged(f"a reward applies to {items}")
        file = f"annotations/rewards/{key}/{items}/values.bin"
        values = archive.numbers(file, len(branch_counts[items]), *entry, "type")
        parts.append(np.repeat(values, branch_counts[items]))
    return np.sum(parts, axis=0) if parts else edges.reward


def _without(edges: EdgeList, states: Flags) -> EdgeList:
    """Return the edges without the choices of `states`, and without those that cannot happen."""
    keeps_choice = np.repeat(~states, edges.choice_counts)
    keeps_branch = np.repeat(keeps_choice, edges.outcome_counts) & (edges.probability != 0)
    kept_before = offsets(keeps_branch.view(np.int8))[offsets(edges.outcome_counts)]
    return edges._replace(
        choice_counts=np.where(states, 0, edges.choice_counts),
        action=edges.action[keeps_choice],
        outcome_counts=np.diff(kept_before)[keeps_choice],
        target=edges.target[keeps_branch],
        probability=edges.probability[keeps_branch],
        reward=edges.reward[keeps_branch],
    )


def _paid_on_reaching(edges: EdgeList, goals: Flags, action: int) -> EdgeList:
    """Give each of `goals` only one action, which pays 1 and leads to a new terminal state."""
    edges = _without(edges, goals | (edges.turn == TERMINAL))
    choice = offsets(edges.choice_counts)[:-1][goals]
    branch = offsets(edges.outcome_counts)[choice]
    return EdgeList(
        turn=np.append(np.where(goals, AGENT, edges.turn), TERMINAL).astype(np.int8),
        choice_counts=np.append(edges.choice_counts + goals, 0),
        action=np.insert(edges.action, choice, action),
        outcome_counts=np.insert(edges.outcome_counts, choice, 1),
        target=np.insert(edges.target, branch, len(goals)),
        probability=np.insert(edges.probability, branch, 1),
        reward=np.insert(edges.reward, branch, 1),
    )


def _assembled(edges: EdgeList, actions: list[Hashable], states: Listed) -> Model:
    """Return the model, with only the actions that are used and with any fractions kept."""
    is_used = np.bincount(edges.action, minlength=len(actions)) > 0
    rounded = edges._replace(
        action=(np.cumsum(is_used) - 1)[edges.action],
        probability=as_floats(edges.probability),
        reward=as_floats(edges.reward),
    )
    model = assemble(rounded, [actions[number] for number in np.flatnonzero(is_used)], states)
    if edges.probability.dtype == object:
        model = replace(model, given_probability=edges.probability.tolist())
    if edges.reward.dtype == object:
        model = replace(model, given_reward=edges.reward.tolist())
    return model


def _states(labels: list[str] | None, count: int) -> Listed:
    """Return the states by number and by any labels, which hidden states lack."""
    if labels is None:
        return Listed(range(count))
    hidden = [f"hidden {number}" for number in range(count - len(labels))]
    if all(map(_is_integer, labels)):  # These would be mistaken for the states' own numbers.
        return Listed([*map(int, labels), *hidden])
    return Listed(range(count), [*labels, *hidden])


def _start(archive: Archive, probabilities: list[float] | None) -> dict[int, Any]:
    if not archive.count("initial-states"):
        return {}
    starts = np.flatnonzero(archive.flags("state-is-initial.bin", archive.count("states")))
    if len(starts) != archive.count("initial-states"):
        raise archive.damaged(f"state-is-initial.bin flags {len(starts):,} states")
    return dict(zip(starts.tolist(), probabilities or [1] * len(starts), strict=True))


def _is_integer(text: str) -> bool:
    """Return whether `text` is how an integer is written, which "007" is not."""
    return re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) is not None

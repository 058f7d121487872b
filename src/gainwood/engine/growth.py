"""Steers the grower: depth first, best first, or on several threads. The tree is the same on any number."""

import heapq

from gainwood.engine._draft import Draft
from gainwood.engine._grow import Grower
from gainwood.engine._store import ColumnMover
from gainwood.engine.crew import Crew
from gainwood.engine.job import Job
from gainwood.errors import GainwoodError
from gainwood.model._walk import COMPILED

CELLS_A_CALL = 1 << 22 if COMPILED else 1 << 10  # some tens of milliseconds
CELLS_WORTH_SHARING = 1 << 15  # under this, waking a thread takes longer than the work
SUBTREES_A_THREAD = 4


def grow(job: Job, crew: Crew, max_leaves: int | None = None) -> Draft:
    """Grow a tree on the job's rows. With `max_leaves`, always split the leaf that gains most."""
    grower = job.grower(len(job.rows))
    job.load(grower, job.rows, job.weights[job.rows], crew)
    grower.add_root(len(job.rows), 0)
    if max_leaves is not None:
        _grow_best_first(_Team(job, grower, crew), max_leaves)
    elif crew.size > 1 and len(job.rows) * len(job.features) >= CELLS_WORTH_SHARING:
        _grow_together(job, _Team(job, grower, crew))
    else:
        total = job.weights.sum()
        while grower.run(CELLS_A_CALL):
            crew.check()
            crew.report(grower.settled / total)
    if job.rules.first_split >= 0 and grower.draft.n_nodes == 1:
        raise NoFirstSplitError
    return grower.draft


class NoFirstSplitError(GainwoodError):
    def __init__(self) -> None:
        super().__init__("first_split: that column cannot split these rows within the size limits")


class _Team:
    """Takes one node at a time through the grower's steps, with its columns shared among the crew."""

    def __init__(self, job: Job, grower: Grower, crew: Crew) -> None:
        self.grower, self.crew = grower, crew
        self._n_features = len(job.features)
        helpers = range(1, crew.size)
        self._scorers = [grower.scorer, *(job.scorer(grower.store, grower.ballot) for _ in helpers)]
        self._movers = [grower.mover, *(ColumnMover(grower.division) for _ in helpers)]

    def _spans(self, n_columns: int, size: int) -> list[tuple[int, int]]:
        if size * n_columns < CELLS_WORTH_SHARING:
            return [(0, n_columns)]
        return self.crew.spans(n_columns, max(1, CELLS_A_CALL // size))

    def propose(self, node: int, size: int) -> float:
        """Settle the node's test and return its gain, which is negative if there is none."""
        self.grower.open_ballot(node)
        self.crew.share(
            self._spans(self._n_features, size),
            lambda member, span: self._scorers[member].score_columns(self.grower.draft, node, *span),
        )
        return self.grower.propose(node)

    def divide(self, node: int, size: int) -> list[tuple[int, int]]:
        """Make the node's children, and return those that are open, with their sizes."""
        if self.grower.divide_rows(node):
            self.crew.share(
                self._spans(self.grower.store.n_columns, size),
                lambda member, span: self._movers[member].move_columns(*span),
            )
        self.grower.finish(node)
        return self.grower.take_open()


def _grow_best_first(team: _Team, max_leaves: int) -> None:
    proposals: list[tuple[float, int, int]] = []
    opened = team.grower.take_open()
    for n_leaves in range(1, max_leaves):
        for node, size in opened:
            if (gain := team.propose(node, size)) >= 0:
                heapq.heappush(proposals, (-gain, node, size))
        if not proposals:
            return
        opened = team.divide(*heapq.heappop(proposals)[1:])
        team.crew.report(n_leaves / max_leaves)


def _grow_together(job: Job, team: _Team) -> None:
    """Share the columns of large nodes, and then the subtrees below them, largest first."""
    main, crew = team.grower, team.crew
    small = max(len(job.rows) // (SUBTREES_A_THREAD * crew.size), CELLS_WORTH_SHARING // len(job.features))
    stack, subtrees = main.take_open(), []
    while stack:
        node, size = stack.pop()
        if size <= small:
            subtrees.append((size, node))
        elif team.propose(node, size) >= 0:
            stack += team.divide(node, size)

    growers = [job.grower(small) for _ in range(min(crew.size, len(subtrees)))]
    roots: list[dict[int, int]] = [{} for _ in growers]
    total = job.weights.sum()

    def grow_subtree(member: int, subtree: tuple[int, int]) -> None:
        roots[member][growers[member].adopt(main, subtree[1])] = subtree[1]
        while growers[member].run(CELLS_A_CALL):
            crew.check()
        if member == 0:
            crew.report((main.settled + sum(grower.settled for grower in growers)) / total)

    crew.share(sorted(subtrees, reverse=True), grow_subtree)
    for grower, nodes in zip(growers, roots, strict=True):
        main.draft.graft(grower.draft, nodes.keys(), nodes.values())

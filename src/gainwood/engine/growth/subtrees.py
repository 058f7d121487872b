"""Shares a tree's open nodes among threads. One that runs out of work is handed a subtree by another."""

import threading
from typing import NamedTuple

from gainwood.engine.growth._grower import Grower
from gainwood.engine.growth.task import GrowthTask
from gainwood.engine.pool import WorkerPool

CELLS_A_TURN = 1 << 16  # well under a millisecond, which is how long a thread may wait for work
MIN_CELLS = 1 << 11  # of a subtree that is worth handing over
LONGEST_WAIT = 0.05  # seconds, before a thread looks whether the fit has been stopped


class _Move(NamedTuple):
    giver: int
    node: int
    taker: int
    root: int


def grow_subtrees(task: GrowthTask, main: Grower, pool: WorkerPool, most_rows: int) -> None:
    """Grow all that is open in `main`. No open node has over `most_rows`."""
    growers = {0: main}
    moves = list[_Move]()
    busy = {0}
    idle = list[int]()
    changed = threading.Condition()
    total = task.weights.sum()
    least_rows = max(1, MIN_CELLS // len(task.features))

    def hand_over(giver: int) -> None:
        with changed:
            if idle:
                taker = idle.pop()
                node, root = growers[giver].hand_over(growers[taker])
                moves.append(_Move(giver, node, taker, root))
                busy.add(taker)
                changed.notify_all()

    def is_given_work(number: int) -> bool:
        with changed:
            busy.discard(number)
            idle.append(number)
            changed.notify_all()
            while busy and number not in busy:
                changed.wait(LONGEST_WAIT)
                pool.check()
            return number in busy

    def work(member: int, number: int) -> None:
        grower = growers[number] = main if number == 0 else task.grower(most_rows)
        while True:
            while grower.run(CELLS_A_TURN):
                pool.check()
                if idle and grower.spare_rows() >= least_rows:
                    hand_over(number)
                if member == 0:
                    pool.report(sum(each.settled for each in list(growers.values())) / total)
            if not is_given_work(number):
                return

    pool.share(range(pool.size), work)
    offsets = {0: 0}
    for number in sorted(growers)[1:]:
        offsets[number] = main.growing.append(growers.pop(number).growing)
    for move in moves:
        main.growing.replace(offsets[move.giver] + move.node, offsets[move.taker] + move.root)

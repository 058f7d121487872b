"""Times programs in turns, each in a process of its own so that its peak memory is its own.

The processes are forked, so they start at once with the table loaded. This one must never import gainwood:
each of them picks its own copy.
"""

import ctypes
import re
import sys
import tempfile
import time
import warnings
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from workloads import load

TURN = 0.2  # seconds; quicker work is repeated until its turn has taken this long
WARM_UP_ROWS = 100


@dataclass(frozen=True)
class Entrant:
    program: type
    task: object
    n_threads: int
    source: Path  # the folder that gainwood is imported from


def measure(entrants, repeats, budget):
    """Return for each entrant and step its turns' seconds and their median, its size and its peak megabytes.

    They take turns, so a slow spell of the machine falls on all. One whose next turn would pass the budget
    drops out. One that fails prints its error, and is left out of the result.
    """
    with ExitStack() as stack:
        pipes = {each: stack.enter_context(_started(each)) for each in dict.fromkeys(entrants)}
        results = {each: {} for each, pipe in pipes.items() if _answer(pipe)}
        for step in dict.fromkeys(step for each in pipes for step in each.task.steps):
            spent = {each: 0.0 for each in results if step in each.task.steps}
            for turn in range(repeats):
                for each in list(spent):
                    start = time.perf_counter()
                    pipes[each].send(step)
                    if not (figures := _answer(pipes[each])):
                        del results[each], spent[each]
                        continue
                    first = results[each].setdefault(step, figures)
                    first.setdefault("turns", []).append(figures["seconds"])
                    first["seconds"] = median(first["turns"])
                    spent[each] += time.perf_counter() - start
                    if spent[each] * (turn + 2) / (turn + 1) > budget:
                        del spent[each]
    return results


def _answer(pipe):
    with suppress(EOFError):
        return pipe.recv()


@contextmanager
def _started(entrant):
    context = get_context("fork")
    pipe, far_end = context.Pipe()
    process = context.Process(target=_serve, args=(entrant, *load(entrant.task.table), far_end, pipe))
    with far_end:
        process.start()
    try:
        yield pipe
    finally:
        pipe.close()
        process.join()


def _serve(entrant, frame, target, pipe, parents_end):
    """Say when the program is ready, then take a turn at each step that is sent, until the pipe closes."""
    parents_end.close()
    warnings.simplefilter("ignore")
    _import_gainwood(entrant.source)
    with tempfile.TemporaryDirectory() as folder:
        if not entrant.program.is_external:
            _warm_up(entrant, frame, target, Path(folder))
        with closing(_ready(entrant, entrant.task, frame, target, Path(folder))) as program:
            start_megabytes = _trimmed_megabytes()
            pipe.send(True)
            while step := _answer(pipe):
                pipe.send(_take_turn(program, step, start_megabytes))


def _import_gainwood(source):
    sys.path.insert(0, str(source))
    import gainwood

    if Path(gainwood.__file__).parents[1] != source:
        raise ImportError(f"gainwood was loaded from {gainwood.__file__}, not from {source}")


def _ready(entrant, task, frame, target, folder):
    program = entrant.program(task, frame, target, entrant.n_threads, folder)
    if "fit" not in task.steps and hasattr(program, "fit"):
        program.fit()
    return program


def _warm_up(entrant, frame, target, folder):
    """Do the task in small, so that loading the program's code counts as neither time nor memory."""
    task, rows = entrant.task, slice(None, None, max(1, len(target) // WARM_UP_ROWS))
    if "n_estimators" in task.settings:
        task = replace(task, settings=task.settings | {"n_estimators": 2})
    program = _ready(entrant, task, frame[rows], target[rows], folder)
    for step in task.steps:
        getattr(program, step)()


def _trimmed_megabytes():
    ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed earlier would be used again unseen
    return reset_peak()


def _take_turn(program, step, start_megabytes):
    """A step's peak includes what earlier steps have left: for a prediction, the model that was fitted."""
    _trimmed_megabytes()
    deadline = time.perf_counter() + TURN
    figures = _timed(program, step)
    figures.setdefault("megabytes", peak_megabytes() - start_megabytes)
    while time.perf_counter() < deadline:
        figures["seconds"] = min(figures["seconds"], _timed(program, step)["seconds"])
    return {"size": program.leaves() if step == "fit" else None} | figures


def _timed(program, step):
    if step == "fit":
        program.model = None  # freeing the last model is no part of a fit
    start = time.perf_counter()
    own_figures = getattr(program, step)()
    return {"seconds": time.perf_counter() - start} | (own_figures or {})


def reset_peak():
    Path("/proc/self/clear_refs").write_text("5")
    return peak_megabytes()


def peak_megabytes(process="self"):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) * 1024 / 1e6

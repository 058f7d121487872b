"""The benchmark's Markdown tables and its chart. Every ratio is the peer's figure over gainwood's."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

UNITS = {"fit": "leaves", "save": "bytes", "run": "lines"}  # of a step's size
FASTEST = "the fastest peer"
MIN_MEGABYTES = 1.0  # a smaller peak is noise, and counts as this much in a ratio


@dataclass(frozen=True)
class Ratio:
    case: str
    step: str
    peer: object
    n_threads: int
    speed: float | None
    memory: float | None
    size: float | None


def compare(case, step, peer, n_threads, ours, theirs):
    def over(key, least=0):
        pair = theirs[key], ours[key]
        return (
            None if None in pair or not max(min(pair), least) else max(pair[0], least) / max(pair[1], least)
        )

    size = None if peer.task else over("size")
    # Another process's peak includes its input.
    memory = None if peer.program and peer.program.is_external else over("megabytes", MIN_MEGABYTES)
    return Ratio(case, step, peer, n_threads, over("seconds"), memory, size)


def _row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def _header(texts, numbers):
    print()
    _row(*texts, *numbers)
    _row(*["---"] * len(texts), *["---:"] * len(numbers))


def _times(ratio):
    return f"{ratio:.3g}×" if ratio >= 0.2 else f"1/{1 / ratio:.3g}"


def _each(form, values):
    return ", ".join(form(value) for value in values if value is not None)


def _seconds(figures):
    """The median of the turns, and half of their range."""
    turns = figures["turns"]
    if len(turns) == 1:
        return f"{turns[0]:.3g}"
    return f"{figures['seconds']:.3g} ±{(max(turns) - min(turns)) / 2 / figures['seconds']:.0%}"


def print_heading(group):
    print(f"\n## {group}")
    _header(
        ["Case", "Step", "Program"], ["Seconds", "Peak MB", "Size", "Speed", "Memory ratio", "Size ratio"]
    )


def print_figures(case, step, program, figures, ratios=()):
    """`figures` has an item for each thread count that the program ran on."""
    size = figures[0]["size"]
    _row(
        case,
        step,
        program,
        _each(_seconds, figures),
        _each("{:.0f}".format, [each["megabytes"] for each in figures]),
        "" if size is None else f"{size:,.0f} {UNITS[step]}",
        _each(_times, [ratio.speed for ratio in ratios]),
        _each(_times, [ratio.memory for ratio in ratios]),
        _each(_times, [ratio.size for ratio in ratios[:1]]),
    )


def print_note(case, program, note):
    _row(case, "", f"{program}: {note}", *[""] * 6)


def _gathered(ratios, key):
    gathered = defaultdict(list)
    for ratio in ratios:
        if ratio.speed:
            gathered[key(ratio)].append(ratio)
    return gathered


def _against_fastest(ratios):
    rivals = [ratio for ratio in ratios if ratio.peer.is_rival]
    contests = _gathered(rivals, lambda ratio: (ratio.case, ratio.step, ratio.n_threads))
    return [min(contest, key=lambda ratio: ratio.speed) for contest in contests.values()]


def _spread(values):
    """Return the cells for the geometric mean and the range of (ratio, case) pairs."""
    if not (values := sorted(pair for pair in values if pair[0])):
        return "", ""
    ends = (f"{_times(ratio)} ({case})" for ratio, case in (values[0], values[-1]))
    return _times(geometric_mean(ratio for ratio, _ in values)), " to ".join(ends)


def print_summary(ratios):
    lines = _gathered(ratios, lambda ratio: (ratio.step, ratio.peer.name, ratio.n_threads))
    if len({ratio.peer.name for ratio in ratios if ratio.peer.is_rival}) > 1:
        lines |= _gathered(_against_fastest(ratios), lambda ratio: (ratio.step, FASTEST, ratio.n_threads))
    if lines := {key: line for key, line in lines.items() if len(line) > 1}:
        means = ["Speed, geometric mean", "Range", "Memory ratio, geometric mean", "Range"]
        _header(["Step", "Peer"], ["Threads", "Cases", *means])
    for (step, peer, n_threads), line in lines.items():
        speed = _spread((ratio.speed, ratio.case) for ratio in line)
        memory = _spread((ratio.memory, ratio.case) for ratio in line)
        _row(step, peer, str(n_threads), str(len(line)), *speed, *memory)


def draw(ratios_by_group, path):
    """Draw the geometric mean and the range over the real tables, and then each made-up case."""
    from matplotlib.figure import Figure

    rows = defaultdict(lambda: defaultdict(list))  # label -> threads -> speeds
    for group, ratios in ratios_by_group.items():
        for ratio in _against_fastest(ratios):
            if group.startswith("real-"):
                label = f"real tables: {group.removeprefix('real-')}, {ratio.step}"
                rows[label][ratio.n_threads].append(ratio.speed)
            elif group == "made-up":
                rows[f"made up: {ratio.case}"][ratio.n_threads].append(ratio.speed)
    figure = Figure(figsize=(8, 0.4 * len(rows) + 1.2), layout="constrained")
    axes = figure.subplots()
    counts = sorted({n_threads for row in rows.values() for n_threads in row})
    axes.set_prop_cycle(color=["#56B4E9", "#0072B2", "#003B5C"])
    for turn, n_threads in enumerate(counts):
        speeds, height = [row.get(n_threads, [float("nan")]) for row in rows.values()], 0.8 / len(counts)
        means = [geometric_mean(each) for each in speeds]
        below = [max(0, mean - min(each)) for mean, each in zip(means, speeds, strict=True)]
        above = [max(0, max(each) - mean) for mean, each in zip(means, speeds, strict=True)]
        places = [row - 0.4 + height * (turn + 0.5) for row in range(len(rows))]
        label = f"{n_threads} thread{'s' * (n_threads > 1)}"
        bars = axes.barh(places, means, height, label=label, xerr=[below, above], error_kw={"linewidth": 0.7})
        axes.bar_label(bars, [_times(mean) for mean in means], padding=2, fontsize=7.5)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.set(xscale="log", xlabel=f"times as fast as {FASTEST}", ylim=(len(rows) - 0.4, -0.6))
    axes.axvline(1, color="0.3", linewidth=0.8)
    axes.set_xlim(left=min(0.7, axes.get_xlim()[0]))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=len(counts) or 1, frameon=False)
    figure.savefig(path, dpi=120)

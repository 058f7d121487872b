"""Runs gainwood and each installed peer in turn, on Linux, and prints how many times as fast it is."""

import argparse
import math
import sys
from importlib.util import find_spec
from pathlib import Path

import report
from cases import OLDER, groups
from measure import Entrant, measure
from workloads import real_tables

UNLIKE_CASES = ("hard", "files", "stability")  # groups whose mean would say nothing


def _entrants(program, task, source, threads):
    return {count: Entrant(program, task, count if program.is_threaded else 1, source) for count in threads}


def _lineup(name, case, options):
    """Return gainwood's entrants by thread count, and those of each peer that is chosen and can run."""
    threads = options.threads if case.program.is_threaded else [max(options.threads)]
    peers = []
    for peer in case.peers:
        if not (peer.is_rival or peer is OLDER) or peer.name.lower() in options.peers:
            program, source = (
                peer.program or case.program,
                options.against if peer is OLDER else options.source,
            )
            if lack := program.lacks() if source else "--against":
                report.print_note(name, peer.name, f"skipped, as it needs {lack}")
            else:
                peers.append((peer, _entrants(program, peer.task or case.task, source, threads)))
    return _entrants(case.program, case.task, options.source, threads), peers


def run_case(name, case, options):
    """Print the case's rows. Return its ratios, and whether every program ran."""
    ours, peers = _lineup(name, case, options)
    entrants = [*ours.values(), *(each for _, theirs in peers for each in theirs.values())]
    results = measure(entrants, options.repeats, options.budget)

    def has_run(label, by_threads):
        if not (ran := all(each in results for each in by_threads.values())):
            report.print_note(name, label, "failed")
        return ran

    def figures(by_threads, step):
        return [results[each][step] for each in dict.fromkeys(by_threads.values())]

    if not has_run("gainwood", ours):
        return [], False
    finished, ratios = [(peer, theirs) for peer, theirs in peers if has_run(peer.name, theirs)], []
    for step in case.task.steps:
        report.print_figures(name, step, "gainwood", figures(ours, step))
        for peer, theirs in finished:
            its_step = peer.task.steps[0] if peer.task else step
            row = [
                report.compare(name, step, peer, n, results[ours[n]][step], results[theirs[n]][its_step])
                for n in ours
            ]
            report.print_figures("", its_step, peer.name, figures(theirs, its_step), row)
            ratios += row
    return ratios, len(finished) == len(peers)


def _count(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser():
    names = [
        f"{group}: {' '.join(cases) or 'a case a table'}." for group, cases in groups({}, math.inf).items()
    ]
    parser = argparse.ArgumentParser(description=__doc__, epilog=" ".join(["Groups and cases:", *names]))
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="groups or cases; all by default")
    add("--tables", type=Path, metavar="FOLDER", help="real tables: index.json, and NAME.csv.gz for each")
    add("--only", nargs="+", metavar="TABLE", help="use only these tables of the folder")
    add("--against", type=Path, metavar="SRC", help="the src folder of another, built checkout of gainwood")
    add("--peers", nargs="*", type=str.lower, metavar="PEER", help="run only these; --against's is 'older'")
    add("--threads", nargs="+", type=_count, default=[1, 2], metavar="N", help="1 and 2 by default")
    add("--repeats", type=_count, default=5, metavar="N", help="the most turns at a step; 5 by default")
    add("--budget", type=float, default=8, metavar="SECONDS", help="for a program's turns; 8 by default")
    add("--rows", type=_count, default=math.inf, metavar="N", help="cut every table down, for a trial run")
    add("--chart", type=Path, metavar="FILE", help="where to draw the ratios")
    return parser


def _parse():
    """Return the options, and the chosen cases by group."""
    parser = _parser()
    options = parser.parse_args()

    def check(kind, asked, known):
        if unknown := set(asked or ()) - set(known):
            parser.error(f"there is no {kind} {min(unknown)}; choose from: {' '.join(dict.fromkeys(known))}")

    options.source = Path(find_spec("gainwood").origin).parents[1].resolve()
    options.against = options.against and options.against.resolve()
    if options.against and not (options.against / "gainwood" / "__init__.py").exists():
        parser.error(f"there is no gainwood package in {options.against}")
    try:
        real = real_tables(options.tables) if options.tables else {}
    except KeyError as error:
        parser.error(f"an entry of {options.tables / 'index.json'} has no {error}")
    except (OSError, ValueError) as error:
        parser.error(f"cannot read the tables in {options.tables}: {error}")
    check("table", options.only, real)
    every = groups({name: real[name] for name in options.only or real}, options.rows)
    check("group or case", options.names, [*every, *(name for cases in every.values() for name in cases)])
    peers = [peer for cases in every.values() for case in cases.values() if case for peer in case.peers]
    names = [peer.name.lower() for peer in peers if peer.is_rival or peer is OLDER]
    check("peer", options.peers, names)
    options.peers = names if options.peers is None else options.peers
    asked = set(options.names or every)
    return options, {
        group: chosen
        for group, cases in every.items()
        if (chosen := {name: case for name, case in cases.items() if asked & {group, name}}) or group in asked
    }


def main():
    options, chosen = _parse()
    for label, source in ("gainwood", options.source), (OLDER.name, options.against):
        if source:
            print(f"- {label}: {source}" + ("" if any(source.glob("gainwood/*/*.so")) else ", NOT COMPILED"))
    print(f"- Threads: {', '.join(map(str, options.threads))}; a cell has a figure for each.")
    print("- A ratio is the peer's figure over gainwood's, so above 1 gainwood is the faster or smaller.")
    ratios, all_ran = {group: [] for group in chosen}, True
    for group, cases in chosen.items():
        report.print_heading(group)
        for name, case in (cases or {group: None}).items():
            if not case:
                report.print_note(name, "gainwood", "skipped, as --tables has no table of the right kind")
                continue
            found, ran = run_case(name, case, options)
            ratios[group] += found
            all_ran &= ran
        if group not in UNLIKE_CASES:
            report.print_summary(ratios[group])
    if options.chart:
        report.draw(ratios, options.chart)
    return 0 if all_ran else 1


if __name__ == "__main__":
    sys.exit(main())

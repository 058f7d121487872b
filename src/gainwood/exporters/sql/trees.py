"""Where a row ends in a tree: a CASE if it goes whole, and products of edge shares if it may be shared."""

from __future__ import annotations

import math
from collections.abc import Iterator

from gainwood.exporters.flow import choices_at
from gainwood.exporters.sql.inputs import Inputs
from gainwood.exporters.sql.query import PastLimitError, case
from gainwood.model.tree import SHARE, STOP, Tree

MAX_FLAT_NODES = 64  # a tree up to this size spells out every path


class TreeWriter:
    """Its columns' names start with `prefix`, which tells the members of an ensemble apart."""

    def __init__(self, inputs: Inputs, tree: Tree, prefix: str) -> None:
        self.inputs = inputs
        self.tree = tree
        self.prefix = prefix
        self.dialect = inputs.dialect

    def _conditions(self, node: int) -> dict[int, str]:
        """For each branch that a row can take, and for SHARE or STOP, the condition to take it."""
        inputs = self.inputs
        missing = int(self.tree.nodes["missing"][node])
        choices = choices_at(self.tree, node, inputs.model.schema)
        order = sorted({missing, *(side.goes for side in choices)}, key=lambda goes: (goes < 0, goes))
        if len({side.feature for side in choices}) == 1:
            n_levels = len(inputs.columns[choices[0].feature].levels)
            if sum(side.n_levels for side in choices) == n_levels and (n_levels or len(choices) <= 2):
                ways: dict[int, list[str]] = {goes: [] for goes in order}
                for side in choices:
                    ways[side.goes].append(inputs.meets(side))
                ways[missing].append(f"{inputs.cell(choices[0].feature)} IS NULL")
                return {goes: f"({' OR '.join(own)})" if own[1:] else own[0] for goes, own in ways.items()}
        route = case(((inputs.meets(side), side.goes) for side in choices), missing)
        return {goes: f"{route} = {goes}" for goes in order}

    def end_node(self) -> tuple[str, list[int]]:
        """The node where a row ends whole, and those that it can be."""
        ends: list[int] = []
        if len(self.tree.nodes) > MAX_FLAT_NODES:
            return self._nested(0, self._nestings(), ends, "\n    "), ends
        arms = list(self._paths(0, ()))
        if len(arms) == 1:
            return str(arms[0][1]), [arms[0][1]]
        lines = "".join(f"\n    WHEN {' AND '.join(path)} THEN {node}" for path, node in arms)
        return f"CASE{lines}\n  END", [node for _, node in arms]

    def _paths(self, node: int, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], int]]:
        if not (children := self.tree.children(node)):
            yield path, node
            return
        for goes, condition in self._conditions(node).items():
            met = (*path, condition)
            if goes == STOP:
                yield met, node
            else:
                yield from self._paths(children[goes], met)

    def _nestings(self) -> list[int]:
        """How deep each subtree's CASE is. Its deepest branch goes last, and so continues its parent's."""
        depths = [0] * len(self.tree.nodes)
        for node in reversed(self.tree.nodes["n_children"].nonzero()[0].tolist()):
            *others, deepest = sorted(depths[child] for child in self.tree.children(node))
            depths[node] = max(deepest, 1 + max(others, default=0))
        if depths[0] + 1 > self.dialect.max_case_depth:  # a surrogate's condition is one more
            raise PastLimitError(f"{self.dialect.title} nests CASE only {self.dialect.max_case_depth} deep")
        return depths

    def _nested(self, node: int, depths: list[int], ends: list[int], indent: str) -> str:
        arms = []
        while children := self.tree.children(node):
            ways = self._conditions(node)
            last = max(ways, key=lambda goes: -1 if goes == STOP else depths[children[goes]])
            for goes in [goes for goes in ways if goes != last]:
                if goes == STOP:
                    ends.append(node)
                    then = str(node)
                else:
                    then = self._nested(children[goes], depths, ends, indent + "  ")
                arms.append(f"{indent}WHEN {ways[goes]} THEN {then}")
            if last == STOP:
                break
            node = children[last]
        ends.append(node)
        return f"CASE{''.join(arms)}{indent}ELSE {node} END" if arms else str(node)

    def shares(self, min_share: float) -> tuple[list[dict[str, str]], dict[int, str]]:
        """Each inner node's edges, and the product that gives a row's share of each node where it can end.

        A share under `min_share` is dropped at a threshold.
        """
        edges = []
        ends = {}
        paths: dict[int, tuple[list[str], float]] = {0: ([], 1.0)}  # with the least share that is not 0
        for node in range(len(self.tree.nodes)):
            if node not in paths:
                continue
            path, floor = paths.pop(node)
            if not (children := self.tree.children(node)):
                ends[node] = " * ".join(path) or "1"
                continue
            test = self.tree.tests[self.tree.nodes["first_test"][node]]
            line = self._edges(node)
            edges.append({self._edge(node, goes): share for goes, share in line.items()})
            for goes in line:
                onward = [*path, self._edge(node, goes)]
                if goes == STOP:
                    ends[node] = " * ".join(onward)
                    continue
                smallest = 0.0 if test["soft_low"] < test["soft_high"] else floor
                if smallest < min_share and not test["n_levels"]:
                    share = " * ".join(factor for factor in onward if not factor.startswith("CASE"))
                    cell = self.inputs.cell(int(test["feature"]))
                    is_kept = f"{cell} IS NULL OR {share} >= {self.dialect.rate(min_share)}"
                    onward.append(case([(is_kept, 1)], 0))
                paths[children[goes]] = onward, smallest * (self.tree.missing_shares[children[goes]] or 1)
        return edges, ends

    def _edge(self, node: int, goes: int) -> str:
        return (
            f"{self.prefix}stop{node}" if goes == STOP else f"{self.prefix}e{self.tree.children(node)[goes]}"
        )

    def _edges(self, node: int) -> dict[int, str]:
        ways = self._conditions(node)
        arms: dict[int, list[tuple[str, object]]] = {
            goes: [(way, 1)] for goes, way in ways.items() if goes != SHARE
        }
        for goes, ramps in enumerate(self._ramps(node)):
            arms[goes] = ramps + arms[goes]
        if SHARE in ways:
            for goes, child in enumerate(self.tree.children(node)):
                if share := float(self.tree.missing_shares[child]):
                    arms.setdefault(goes, []).append((ways[SHARE], self.dialect.rate(share)))
        return {goes: case(own, 0) for goes, own in arms.items()}

    def _ramps(self, node: int) -> list[list[tuple[str, object]]]:
        """For the two sides of a soft threshold, the share of a value inside its band."""
        test = self.tree.tests[self.tree.nodes["first_test"][node]]
        double = self.dialect.double
        start, centre, end = (float(test[name]) for name in ("soft_low", "threshold", "soft_high"))
        cell = self.inputs.cell(int(test["feature"]))
        low = []
        last = math.nextafter(end, -math.inf)
        for origin, high, width, part in (
            (start, min(centre, last), centre - start, 1),
            (centre, last, end - centre, 0.5),
        ):
            if origin < high:
                # The very foot of a ramp counts as flat, since PostgreSQL refuses a product that underflows.
                is_past_foot = f"{cell} > {double(origin + width * 1e-30)}"
                rise = case([(is_past_foot, f"({cell} - {double(origin)}) / {double(width)}")], 0)
                is_within = f"{cell} > {double(origin)} AND {cell} <= {double(high)}"
                low.append((is_within, f"{double(part)} - {rise} / 2"))
        if not low:
            return []
        return [[*low], [(within, f"1 - ({share})") for within, share in low]]

"""Loads invented spreadsheets from CSV, computes their formulas, and prints them as reports."""

import csv
import hashlib
import io
import operator
import pprint
import random
import re
import statistics
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

_SHEETS = 7
_ROWS = 60
_COLUMNS = "ABCDEF"
_TOKEN = re.compile(r"\s*(?:(?P<number>[\d.]+)|(?P<cell>[A-Z]\d+)|(?P<name>[A-Z]+)|(?P<mark>\S))")
_LEVELS = ("<>", "+-", "*/")
_OPERATORS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": lambda left, right: Fraction(left < right),
    ">": lambda left, right: Fraction(left > right),
}
_FUNCTIONS: dict[str, Callable[[list[Fraction]], Fraction]] = {
    "SUM": lambda values: sum(values, Fraction()),
    "MEAN": statistics.mean,
    "MEDIAN": statistics.median,
    "MAX": max,
    "IF": lambda values: values[1] if values[0] else values[2],
}


@dataclass(frozen=True)
class _Node:
    kind: str
    text: str
    children: tuple["_Node", ...] = ()


def _tokens(formula: str) -> Iterator[_Node]:
    for match in _TOKEN.finditer(formula):
        yield _Node(str(match.lastgroup), match[0].strip())
    yield _Node("end", "end")


class _Parser:
    def __init__(self, formula: str) -> None:
        self._left = list(_tokens(formula))[::-1]

    def take(self, marks: str) -> str | None:
        if self._left[-1].kind == "mark" and self._left[-1].text in marks:
            return self._left.pop().text
        return None

    def expression(self, level: int = 0) -> _Node:
        if level == len(_LEVELS):
            return self.operand()
        node = self.expression(level + 1)
        while mark := self.take(_LEVELS[level]):
            node = _Node("operator", mark, (node, self.expression(level + 1)))
        return node

    def operand(self) -> _Node:
        if self.take("("):
            return self.arguments()[0]
        token = self._left.pop()
        if token.kind == "name" and self.take("("):
            return _Node("call", token.text, self.arguments())
        if token.kind == "cell" and self.take(":"):
            return _Node("range", ":", (token, self._left.pop()))
        return token

    def arguments(self) -> tuple[_Node, ...]:
        nodes = [self.expression()]
        while self.take(","):
            nodes.append(self.expression())
        if not self.take(")"):
            raise ValueError("a bracket is missing")
        return tuple(nodes)


class _Sheet:
    def __init__(self, text: str) -> None:
        self._values: dict[str, Fraction] = {}
        self.formulas = {
            f"{column}{number}": _Parser(cell).expression()
            for number, row in enumerate(csv.reader(io.StringIO(text)), 1)
            for column, cell in zip(_COLUMNS, row, strict=True)
        }

    def value(self, cell: str) -> Fraction:
        if cell not in self._values:
            self._values[cell] = round(self.evaluate(self.formulas[cell]), 4)
        return self._values[cell]

    def evaluate(self, node: _Node) -> Fraction:
        if node.kind == "number":
            return Fraction(node.text)
        if node.kind == "cell":
            return self.value(node.text)
        if node.kind == "operator":
            return _OPERATORS[node.text](*map(self.evaluate, node.children))
        return _FUNCTIONS[node.text]([one for child in node.children for one in self.spread(child)])

    def spread(self, node: _Node) -> list[Fraction]:
        if node.kind != "range":
            return [self.evaluate(node)]
        first, last = (child.text for child in node.children)
        return [self.value(f"{first[0]}{row}") for row in range(int(first[1:]), int(last[1:]) + 1)]


def _invent_sheet(rng: random.Random) -> str:
    text = io.StringIO()
    for row in range(1, _ROWS + 1):
        start, summary = max(1, row - rng.randint(2, 9)), rng.choice(["SUM", "MEAN", "MEDIAN"])
        csv.writer(text).writerow(
            [
                rng.randint(1, 40),
                f"{rng.uniform(1, 90):.2f}",
                f"A{row} * B{row} * IF(A{row} > 20, 0.9, 1)",
                f"{summary}(C{start}:C{row})",
                f"(C{row} - D{row}) / MAX(C{start}:C{row}) * 100",
                f"C{row} * 1.19 + IF(C{row} < 500, 4.95, 0)",
            ]
        )
    return text.getvalue()


def _unparse(node: _Node) -> str:
    parts = [_unparse(child) for child in node.children]
    if node.kind == "call":
        return f"{node.text}({', '.join(parts)})"
    return f"({f' {node.text} '.join(parts)})" if parts else node.text


def _money(amount: Fraction) -> str:
    whole, cents = divmod(abs(round(amount * 100)), 100)
    return f"({whole:,}.{cents:02})" if amount < 0 else f"{whole:,}.{cents:02}"


def _report(sheet: _Sheet) -> str:
    rows = [
        {column: _money(sheet.value(f"{column}{row}")) for column in _COLUMNS}
        for row in range(1, _ROWS + 1)
    ]
    legend = "; ".join(f"{cell} is {_unparse(node)}" for cell, node in sheet.formulas.items())
    return pprint.pformat(rows, width=60) + textwrap.fill(legend)


def _main() -> None:
    rng, digest = random.Random(1), hashlib.sha256()
    for _ in range(_SHEETS):
        digest.update(_report(_Sheet(_invent_sheet(rng))).encode())
    print(digest.hexdigest())


if __name__ == "__main__":
    _main()

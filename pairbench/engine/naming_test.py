"""Which functions an explanation names, from simulated samples to its result."""

import collections

import numpy as np
from absl.testing import absltest, parameterized

from pairbench.analysis.explanation import explanation
from pairbench.formats.contract import Both
from pairbench.formats.outcome import Cell, Instructions
from pairbench.formats.profile import MAX_CALLS, MAX_TESTED, MachineCode, Profile
from pairbench.profiles.condensing import Room, condense
from pairbench.profiles.profiler import UNKNOWN_ROOT, Frame, Samples

_OTHERS = {f"main;rest;small{n}": 1 + n % 3 for n in range(20)}
_USUAL = {"main;read": 15, "main;parse": 10, "main;parse;lex": 20, "main;write": 15, **_OTHERS}
"""Each stack's milliseconds, which add up to about 100."""
_REGRESSED = Cell(
    metric="cpu",
    unit="seconds",
    base=None,
    head=None,
    ratio=1.1,
    interval=(1.02, 1.2),
    verdict="regressed",
)


def _cell(metric, **fields):
    return _REGRESSED.model_copy(update={"metric": metric, **fields})


def _changed(**stacks):
    """Returns the usual stacks with these changes. `__` stands for `;`, and None removes one."""
    changed = _USUAL | {name.replace("__", ";"): ms for name, ms in stacks.items()}
    return {stack: ms for stack, ms in changed.items() if ms}


def _profile(base, head, *, pairs=20, seed=0, noise=0.03, flat=False, rate=5):
    rng = np.random.default_rng(seed)

    def run(stacks):
        speed, counts = rng.lognormal(0, noise), collections.Counter()
        for names, ms in stacks.items():
            stack = tuple(map(Frame, names.split(";")))
            counts[(UNKNOWN_ROOT, stack[-1]) if flat else stack] += rng.poisson(rate * ms * speed)
        return Samples(+counts, counts.total() / rate / 1000)

    old, new = ([run(stacks) for _ in range(pairs)] for stacks in (base, head))
    functions, calls = condense(old, new, Room(MAX_CALLS, MAX_TESTED))
    return Profile(
        workload="work",
        fixture=None,
        samples={"base": [r.stacks.total() for r in old], "head": [r.stacks.total() for r in new]},
        seconds={"base": [r.seconds for r in old], "head": [r.seconds for r in new]},
        functions=functions,
        calls=calls,
        instructions=Instructions(),
    )


def _explained(head, base=_USUAL, **options):
    return explanation(_profile(base, head, **options), [_REGRESSED])


def _names(changes):
    return [change.name for change in changes]


class NamingTest(parameterized.TestCase):
    def test_names_the_function_that_got_slower_with_its_size_and_callers(self):
        (found,) = (why := _explained(_changed(main__parse__lex=30))).functions
        self.assertEqual((found.name, found.called_from), ("lex", ["parse", "main"]))
        self.assertBetween(0.010, *found.interval)
        self.assertAlmostEqual(found.share, 1, delta=0.3)
        self.assertBetween(0.010, *found.with_callees.interval)
        self.assertEmpty(why.callers)

    def test_the_largest_change_is_first_whichever_its_sign(self):
        why = _explained(_changed(main__read=21, main__write=3))
        self.assertEqual(_names(why.functions), ["write", "read"])

    @parameterized.parameters((4, 0.03, 5), (20, 0.2, 5), (6, 0.0, 0.2), (60, 0.1, 0.3))
    def test_identical_sides_seldom_name_anything(self, pairs, noise, rate):
        whys = [
            _explained(_USUAL, pairs=pairs, seed=seed, noise=noise, rate=rate) for seed in range(60)
        ]
        self.assertLessEqual(sum(bool(why.functions or why.callers) for why in whys), 2)

    def test_too_few_pairs_name_nothing_and_say_so(self):
        why = _explained(_changed(main__read=150), pairs=3)
        self.assertEmpty(why.functions)
        self.assertEqual([note.code for note in why.notes], ["profile-out-of-time"])

    def test_a_sure_change_that_is_tiny_is_not_named(self):
        why = _explained(_changed(main__rest__small0=1.3), noise=0, rate=5000)
        self.assertEmpty(why.functions)

    @parameterized.product(
        head=[
            _changed(main__write=None, main__emit=15),
            _changed(main__parse=None, main__parse__lex=None, main__load=10, main__load__lex=20),
            _changed(main__parse=None, main__parse__lex=None, main__load=10, main__load__scan=20),
            _changed(main__parse=30, main__parse__lex=None),
            _changed(main__read=5, main__read__decode=10),
            _changed(main=30, main__parse=None, main__parse__lex=None),
        ],
        flat=[False, True],
    )
    def test_a_rename_an_inlining_or_a_split_is_no_change(self, head, flat):
        why = _explained(head, flat=flat)
        self.assertEqual((why.functions, why.callers), ([], []))

    @parameterized.parameters(False, True)
    def test_a_function_that_is_inlined_into_several_callers_is_no_change(self, flat):
        base = _changed(main__read__copy=10, main__write__copy=14)
        why = _explained(_changed(main__read=25, main__write=29), base, flat=flat)
        self.assertEqual((why.functions, why.callers), ([], []))

    def test_inlining_one_of_two_calls_is_no_change(self):
        base = _changed(main__read__copy=10, main__write__copy=10)
        why = _explained(_changed(main__read=25, main__write__copy=10), base)
        self.assertEqual((why.functions, why.callers), ([], []))

    @parameterized.parameters(False, True)
    def test_a_renamed_function_that_got_slower_is_named_by_its_net_change(self, flat):
        (found,) = _explained(_changed(main__write=None, main__emit=25), flat=flat).functions
        self.assertEqual((found.name, found.merged), ("emit", ["write"]))
        self.assertBetween(0.010, *found.interval)

    def test_a_rename_does_not_hide_a_regression_beside_or_below_it(self):
        head = _changed(main__parse=None, main__parse__lex=None, main__load=10, main__load__lex=30)
        self.assertEqual(_names(_explained(head).functions), ["lex"])
        head = _changed(main__write=None, main__emit=15, main__read=25)
        self.assertEqual(_names(_explained(head).functions), ["read"])

    @parameterized.parameters(
        {"main__write": None, "main__emit": 15},
        {"main__parse": None, "main__parse__lex": None, "main__load": 10, "main__load__lex": 20},
        {"main__write": None, "main__parse": 25},
    )
    def test_a_regression_elsewhere_does_not_make_one_of_a_rename(self, **renamed):
        why = _explained(_changed(main__read=35, **renamed))
        self.assertEqual((_names(why.functions), why.callers), (["read"], []))

    def test_a_regression_is_found_in_a_package_that_was_renamed(self):
        base, head = (
            {stack.replace(";", f";{package}."): ms for stack, ms in stacks.items()}
            for package, stacks in (("old", _USUAL), ("new", _changed(main__read=25)))
        )
        (found,) = (why := _explained(head, base)).functions
        self.assertEqual((found.name, found.merged, why.callers), ("new.read", ["old.read"], []))

    def test_a_callee_that_is_inlined_in_a_renamed_package_is_no_change(self):
        base = _USUAL | {"main;old.emit": 15, "main;old.emit;copy": 10}
        why = _explained(_USUAL | {"main;new.emit": 25}, base)
        self.assertEqual((why.functions, why.callers), ([], []))

    def test_a_new_function_is_named_itself(self):
        (found,) = _explained(_changed(main__read__check=10)).functions
        self.assertEqual((found.name, found.merged), ("check", []))

    def test_a_change_that_is_spread_over_callees_names_their_deepest_caller(self):
        spread = {f"main;write;format;part{n}": 0.3 for n in range(30)}
        why = _explained(_USUAL | spread)
        self.assertEqual((_names(why.functions), _names(why.callers)), ([], ["format"]))

    def test_no_more_functions_are_tested_than_a_profile_has_room_for(self):
        profile = _profile(_USUAL, _changed(main__read=30))
        (read,) = (one for one in profile.functions if one.name == "read")
        crowded = profile.model_copy(update={"functions": [read] * MAX_CALLS})
        self.assertLen(explanation(crowded, [_REGRESSED]).functions, MAX_TESTED)

    def test_times_with_callees_need_complete_stacks(self):
        (found,) = _explained(_changed(main__parse__lex=30), flat=True).functions
        self.assertEqual((found.with_callees, found.called_from), (None, []))


class LayoutTest(parameterized.TestCase):
    def why(
        self, *, digest="a", edited="lex", address=64, instructions=1_001_000, cells=(_REGRESSED,)
    ):
        profile = _profile(_USUAL, _changed(main__parse__lex=30))

        def code(function):
            head = MachineCode(digest=digest if function.name == edited else "a", address=address)
            both = Both[MachineCode | None](base=MachineCode(digest="a", address=0), head=head)
            return function.model_copy(update={"code": both})

        counted = Instructions(base=1_000_000, head=instructions)
        update = {"functions": [*map(code, profile.functions)], "instructions": counted}
        return explanation(profile.model_copy(update=update), cells)

    def test_code_that_only_moved_and_ran_as_often_is_layout(self):
        self.assertEqual((self.why().functions[0].code, self.why().layout_likely), ("same", True))

    def test_changed_code_is_said_to_be(self):
        self.assertEqual(self.why(digest="b").functions[0].code, "changed")

    def test_unchanged_code_points_to_the_caller_whose_code_changed(self):
        (found,) = self.why(digest="b", edited="main").functions
        self.assertEqual((found.code, found.changed_caller), ("same", "main"))

    @parameterized.parameters(
        {"digest": "b"},
        {"address": 0},
        {"instructions": 1_020_000},
        {"instructions": None},
        {"cells": ()},
        {"digest": "b", "edited": "main"},
        {"cells": [_cell("elapsed", ratio=1.5)]},
        {"cells": [_REGRESSED, _cell("elapsed", ratio=1.5)]},
        {"cells": [_cell("cpu", difference=0.01), _cell("system_cpu", difference=0.008)]},
    )
    def test_nothing_else_is_layout(self, **difference):
        self.assertFalse(self.why(**difference).layout_likely)


if __name__ == "__main__":
    absltest.main()

"""Each target is met by a right explanation, and missed by each kind of wrong one."""

from absl.testing import absltest, parameterized

from benchmarks import explanation_scores
from benchmarks.explanation_scores import Explained
from pairbench.formats.contract import Both
from pairbench.formats.outcome import Explanation, FunctionChange, Instructions
from pairbench.formats.profile import Function, MachineCode, Profile

PLANTED = ("stem", 0.03)
FIRST, SIZE = "named first", "and its size within a third"
NAMED_CODE, OTHER_CODE = "no named function's code changed", "nor that of any other that was read"
INSTRUCTIONS = "the instructions agree within 0.2%"


def trial(named=(), *, planted=None, own=None, pairs=1, code="same", digest="a", head=1000):
    """Returns a trial whose runs have a sample each millisecond, and take 0.3 s."""
    instructions = Instructions(base=1000, head=head)
    changes = [
        FunctionChange(name=name, difference=s, interval=(s, s), file=None, share=None, code=code)
        for name, s in named
    ]
    functions = [Function(name=f"idle{number}") for number in range(50)] + [
        Function(name=name, own=Both(base=[before] * pairs, head=[after] * pairs))
        for name, (before, after) in (own or {}).items()
    ]
    if digest:
        first, moved = MachineCode(digest="a", address=0), MachineCode(digest=digest, address=16)
        functions.append(Function(name="moved", code=Both(base=first, head=moved)))
    explanation = Explanation(
        profiler="perf",
        pairs=pairs,
        seconds=None,
        functions=changes,
        callers=[],
        instructions=instructions,
        layout_likely=False,
    )
    profile = Profile(
        workload="w",
        fixture=None,
        samples=Both(base=[300] * pairs, head=[300] * pairs),
        seconds=Both(base=[0.3] * pairs, head=[0.3] * pairs),
        functions=functions,
        instructions=instructions,
    )
    return Explained(0, explanation, profile, planted)


def missed(trials):
    return [row.figure for row in explanation_scores.targets(trials) if not row.met]


class ExplanationScoresTest(parameterized.TestCase):
    @parameterized.parameters(
        ([("main.stem", 0.039), ("other", 0.01)], []),
        ([("stem.isra.0", 0.021)], []),
        ([("stem", 0.041)], [SIZE]),
        ([("stem", 0.019)], [SIZE]),
        ([("stem", -0.03)], [FIRST, SIZE]),
        ([("other", 0.04), ("stem", 0.03)], [FIRST, SIZE]),
        ([("system", 0.03)], [FIRST, SIZE]),
        ([("main.stem.func1", 0.03)], [FIRST, SIZE]),
        ([], [FIRST, SIZE]),
    )
    def test_a_planted_function(self, named, expected):
        self.assertEqual(missed({"go": [trial(named, planted=PLANTED)]}), expected)

    def test_each_program_may_miss_one_of_ten(self):
        hit, miss = trial([PLANTED], planted=PLANTED), trial(planted=PLANTED)
        self.assertEmpty(missed({"c": [hit] * 10, "go": [hit] * 9 + [miss]}))
        self.assertEqual(missed({"c": [hit] * 10, "go": [hit] * 8 + [miss] * 2}), [FIRST, SIZE])

    @parameterized.parameters({"named": [PLANTED]}, {"pairs": 0})
    def test_identical_sides_may_miss_one_of_forty(self, **fault):
        trials = {"c-same": [trial()] * 38, "go-same": [trial(**fault)]}
        self.assertEmpty(missed(trials | {"node-same": [trial()]}))
        self.assertEqual(missed(trials | {"node-same": [trial(**fault)]}), ["no function named"])

    @parameterized.parameters(
        ({"named": [PLANTED], "head": 1001}, []),
        ({"named": [PLANTED], "code": "changed"}, [NAMED_CODE]),
        ({"digest": "b"}, [OTHER_CODE]),
        ({"digest": None}, [OTHER_CODE]),
        ({"head": 997}, [INSTRUCTIONS]),
        ({"head": None}, [INSTRUCTIONS]),
    )
    def test_padding(self, fields, expected):
        self.assertEqual(missed({"padding": [trial(), trial(**fields)]}), expected)

    def test_the_peer_names_what_differs_by_a_percent_of_the_run(self):
        peers = trial(own={"slower": (10, 15), "faster": (50, 40), "close": (20, 22)}).peers
        rounded = [(name, round(seconds, 6)) for name, seconds in peers]
        self.assertEqual(rounded, [("faster", -0.01), ("slower", 0.005)])


if __name__ == "__main__":
    absltest.main()

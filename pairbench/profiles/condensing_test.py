import collections

from absl.testing import absltest

from pairbench.formats.profile import MAX_DEPTH, MAX_NAME
from pairbench.profiles.condensing import Room, condense
from pairbench.profiles.profiler import Frame, Samples
from pairbench.profiles.source_files import short_names


def _run(stacks):
    counts = {tuple(map(Frame, names.split())): count for names, count in stacks.items()}
    return Samples(collections.Counter(counts), sum(counts.values()) / 1000)


def _paths(stacks, room=Room(1000, 100)):  # noqa: B008
    functions, calls = condense([_run(stacks)], [_run(stacks)], room)
    paths = []
    for caller, function, _, _ in calls:
        paths.append(("" if caller is None else paths[caller] + " ") + functions[function].name)
    return dict(zip(paths, (call[2] for call in calls), strict=True))


class CondenseTest(absltest.TestCase):
    def test_keeps_each_pair_s_own_samples_and_those_with_callees(self):
        base = [_run({"a": 1, "a b": 2}), _run({"a b": 4})]
        head = [_run({"a b a": 5}), _run({"a": 6})]
        functions, _ = condense(base, head, Room(10, 10))
        a, b = sorted(functions, key=lambda one: one.name)
        self.assertEqual((a.own.base, a.own.head, a.total.base), ([1, 0], [5, 6], [3, 4]))
        self.assertEqual((b.own.head, b.total.head), ([0, 0], [5, 0]))

    def test_further_rounds_of_a_recursion_are_left_out(self):
        paths = _paths({"a b a b a b c": 1, "a a a": 2})
        self.assertEqual(paths, {"a": 0.003, "a b": 0.001, "a b c": 0.001})

    def test_a_wrapper_that_comes_twice_hides_no_function(self):
        self.assertIn("w f w g", _paths({"w f w g": 1}))

    def test_only_the_costliest_calls_and_functions_fit(self):
        stacks = {f"main f{n}": n for n in range(1, 50)}
        self.assertEqual([*_paths(stacks, Room(3, 10))], ["main", "main f49", "main f48"])
        functions, _ = condense([_run(stacks)], [_run(stacks)], Room(20, 4))
        self.assertEqual([f.name for f in functions if f.own], ["f49", "f48", "main", "f47"])

    def test_deep_stacks_and_long_names_are_cut_to_the_limits(self):
        self.assertLen(_paths({" ".join(f"f{n}" for n in range(500)): 1}), MAX_DEPTH)
        self.assertLessEqual(len(*_paths({"x" * 5000: 1})), MAX_NAME)


class ShortNamesTest(absltest.TestCase):
    def names(self, base, head, *checkouts):
        frames = ({Frame(*one.split("@")): 5 for one in side.split()} for side in (base, head))
        return short_names(*frames, checkouts)

    def test_the_sides_own_folders_are_left_out(self):
        names = self.names(
            "f@/c/1/src/a/util.py f@/c/1/src/b/util.py", "f@/c/2/src/b/util.py f@/c/2/src/a/util.py"
        )
        self.assertEqual(names["/c/1/src/a/util.py"], "src/a/util.py")
        self.assertEqual(names["/c/2/src/a/util.py"], "src/a/util.py")
        self.assertEqual(names["/c/1/src/b/util.py"], "src/b/util.py")

    def test_a_file_in_a_checkout_is_named_by_its_place(self):
        names = self.names("f@/1/c/a.py", "f@/2/c/a.py g@/2/c/x/y/z.py", "/1/c", "/2/c")
        self.assertCountEqual(names.values(), ["a.py", "a.py", "x/y/z.py"])

    def test_scripts_of_two_names_are_one_if_their_functions_are(self):
        names = self.names("f@/w/old.py g@/w/old.py h@/w/x.py", "f@/w/new.py g@/w/new.py i@/w/y.py")
        self.assertEqual(names["/w/old.py"], "new.py")
        self.assertNotEqual(names["/w/x.py"], names["/w/y.py"])

    def test_a_library_is_named_from_its_package_on(self):
        names = self.names(
            "f@/1/v/lib/python3.11/site-packages/a/b/c.py f@/usr/lib/python3.11/ast.py",
            "g@/2/node_modules/a/node_modules/b/lib/c.js g@node:fs",
        )
        self.assertCountEqual(names.values(), ["a/b/c.py", "ast.py", "b/lib/c.js", "node:fs"])


if __name__ == "__main__":
    absltest.main()

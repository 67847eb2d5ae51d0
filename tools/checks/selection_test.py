from pathlib import Path

from absl.testing import absltest, parameterized

from selection import label_of

FILES = ("BUILD.bazel", "a/BUILD.bazel", "a/x.py", "a/x_test.py", "a/b/y_test.py")


class LabelTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        folder = self.create_tempdir()
        for name in FILES:
            folder.create_file(name)
        self.root = Path(folder.full_path)

    @parameterized.parameters(
        ("a", "//a:all"),
        ("./a/", "//a:all"),
        ("a/b", "//a:all"),
        ("a/x_test.py", "//a:x_test"),
        ("a/b/y_test.py", "//a:b/y_test"),
    )
    def test_a_path_belongs_to_the_nearest_package(self, path, label):
        self.assertEqual(label_of(self.root, Path(path)), label)

    @parameterized.parameters("absent", "a/x.py", "a/absent_test.py", "..")
    def test_any_other_path_is_refused(self, path):
        self.assertRaises(ValueError, label_of, self.root, Path(path))


if __name__ == "__main__":
    absltest.main()

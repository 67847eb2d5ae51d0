import os
import shutil
import time

from absl.testing import absltest, parameterized

from pairbench.budget import Budget
from pairbench.probe.client import Probe
from pairbench.profiles.symbols import function_names
from pairbench.profiles.tools import Tools
from pairbench.testing.processes import new_folder

LEGACY_RUST = "_ZN4demo5parse17h0123456789abcdefE"


class FunctionNamesTest(parameterized.TestCase):
    def names(self, *symbols, path=os.defpath):
        probe = self.enter_context(Probe())
        tools = Tools(probe, Budget(time.monotonic), {"PATH": path}, new_folder(self))
        found = function_names(symbols, tools)
        return [found[symbol] for symbol in symbols]

    def test_what_a_build_adds_to_a_name_is_dropped(self):
        suffixes = [".isra.0", ".constprop.1.isra.0", ".part.0.cold", ".cold", ".cold.2", ".12"]
        suffixes += [".llvm.123", ".lto_priv.0", ".localalias", "@@GLIBC_2.2.5", "@plt", ""]
        self.assertEqual(set(self.names(*(f"parse{one}" for one in suffixes))), {"parse"})

    def test_gos_names_stay_whole_but_for_the_calling_convention(self):
        whole = ["main.main", "main.(*T).f.func1.2", "main.init.0", "main.cold", "main.T.part"]
        whole += ["example.com/a/b.cold", "main.F[go.shape.struct { a int; b string }]"]
        self.assertEqual(self.names(*whole, "runtime.rt0.abi0"), [*whole, "runtime.rt0"])

    def test_a_name_that_is_no_symbol_is_left_alone(self):
        names = ["void Foo.bar(int)", "int Foo.cold(A@1)", "[unknown]", "_Zero", "_Run it", ""]
        self.assertEqual(self.names(*names), names)

    @absltest.skipUnless(shutil.which("c++filt", path=os.defpath), "needs binutils")
    def test_mangled_names_lose_their_parameters_and_hashes(self):
        expected = {
            "_ZN2ns5Table4findEi": "ns::Table::find",
            "_ZNK2ns5Table4findEd.isra.0.cold": "ns::Table::find",
            "_Z3maxIiET_S0_S0_": "max<int>",
            "_Znwm@plt": "operator new",
            LEGACY_RUST: "demo::parse",
            f"{LEGACY_RUST}.llvm.77": "demo::parse",
            "_ZN1a12$LT$T$GT$..f17hfedcba9876543210E": "a::<T>::f",
            "_RNvCs1234abcdEFG_4demo5parse": "demo::parse",
            "_RNvCs1234abcdEFG_4demo5parse.llvm.77": "demo::parse",
        }
        self.assertEqual(self.names(*expected), list(expected.values()))

    def test_without_a_demangler_names_stay_mangled_less_their_hashes(self):
        symbols = ["_Z1fi.cold", LEGACY_RUST, "_RNvCs1234abcdEFG_4demo5parse"]
        self.assertEqual(
            self.names(*symbols, path=str(new_folder(self))),
            ["_Z1fi", "_ZN4demo5parseE", "_RNvC4demo5parse"],
        )


if __name__ == "__main__":
    absltest.main()

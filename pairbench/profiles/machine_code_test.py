"""Digests of real builds: a move changes none, and a planted change alters just its function's."""

import os
import platform
import re
import shutil
import subprocess
import sys
import time

from absl.testing import absltest, parameterized

from pairbench.budget import Budget
from pairbench.probe.client import Probe
from pairbench.profiles.machine_code import machine_code
from pairbench.profiles.tools import Tools, UnavailableError
from pairbench.testing.processes import new_folder, write_files

# Base has the first half of each `{{base|head}}`. No function is changed by another's.
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#define F __attribute__((noipa))
struct pair { long a, b; };
static int table[1000];
static struct pair totals;
static __thread struct pair own;
static __thread int own_table[64];
static F int up(int x) { return x + 1; }
static F int down(int x) { return x - 1; }
void *both[] = {up, down};
F int constant(int x) { return x ^ {{1234|1235}}; }
F int large_constant(int x) { return x & {{0x401020|0x401030}}; }
F int operator(int x, int y) { return x {{&|^}} y; }
F double fraction(double x) { return x * {{1.37|1.38}}; }
F void bound(void) { for (int i = 0; i < {{1000|996}}; i++) table[i] = rand(); }
F int callee(int x) { return {{up|down}}(x) * 3; }
F int library_callee(void) { return {{getpid|getppid}}() * 3; }
F void *callback(void) { return {{up|down}}; }
F long field(struct pair *p) { return p->{{a|b}}; }
F long global_field(void) { return totals.{{a|b}}; }
F long thread_field(void) { return own.{{a|b}}; }
F void fill(int n) { totals.a = n; totals.b = -n; }
F void *thread_fill(int n) { own.a = rand(); own.b = rand(); own_table[n] = n; return &own; }
F int thread_read(int n) { return own_table[n]; }
F int before(long i) { return table[i - 1]; }
F void text(void) { puts("{{short|a longer text}}"); }
F int branches(int x) {
  switch (x) {
    case 0: return rand(); case 1: return up(x) + 1; case 2: return down(x) + 7;
    case 3: abort(); case 4: return table[3]; case 5: return puts("5"); case 6: return totals.b;
  }
  return 0;
}
int main(void) { return 0; }
"""
CHANGED = {"constant", "large_constant", "operator", "fraction", "bound", "callee", "callback"}
CHANGED |= {"library_callee", "field", "global_field", "thread_field"}
NAMES = set(re.findall(r"F \w+ \*?(\w+)\(", PROGRAM))
PADDING = """
#include <unistd.h>
__asm__(".text; .fill 5004, 1, 0");
char zeroes[3001];
int numbers[13] = {1};
const char letters[777] = "x";
__thread char thread_zeroes[72];
__thread long thread_number = 4;
int unrelated(void) { return getuid() + thread_number; }
"""
OVERLOADS = """
#define F __attribute__((noipa))
F int pick(int x) { return x + 1; }
F int pick(long x) { return x + {{2|3}}; }
F int caller(int x) { return pick(({{int|long}}) x) * 3; }
F int other(int x) { return pick(x) * 5; }
int main() {}
"""
RUST = """
#[inline(never)] fn inner(n: usize) -> usize { n ^ {{77|78}} }
#[inline(never)] fn outer(n: usize) { println!("{}", inner(n)) }
fn main() { outer(std::env::args().count()) }
"""
GO = """package main
import "os"
var count int
//go:noinline
func inner(n int) int { return n ^ {{77|78}} }
//go:noinline
func outer(n int) { count += inner(n); println("count", count) }
func main() { {{|println(os.Getenv("A"))}}; outer(len(os.Args)) }
"""
CROSS = "aarch64-linux-gnu-"


def needs(*programs):
    is_known = sys.platform == "linux" and platform.machine() == "x86_64"
    programs = ("objdump", *programs)
    return absltest.skipUnless(
        is_known and all(map(shutil.which, programs)), f"needs x86-64 Linux with {programs}"
    )


class MachineCodeTest(parameterized.TestCase):
    def setUp(self):
        super().setUp()
        self.folder = new_folder(self, {"padding.c": PADDING})
        self.environment = {**os.environ, "GOCACHE": str(self.folder / "cache")}
        probe = self.enter_context(Probe())
        self.tools = Tools(probe, Budget(time.monotonic), self.environment, self.folder)

    def build(self, command, source, names, is_changed=False):
        """Returns the code in `program`, which `command` builds from the file that it ends with."""
        text = re.sub(r"{{(.*?)\|(.*?)}}", r"\2" if is_changed else r"\1", source)
        write_files(self.folder, {command.split()[-1]: text})
        subprocess.run(command.split(), cwd=self.folder, env=self.environment, check=True)
        return machine_code(self.folder / "program", names, self.tools)

    def changed(self, base, head):
        self.assertEqual(base.keys(), head.keys())
        return {name for name in base if base[name].digest != head[name].digest}

    def check_program(self, compiler, names):
        base = self.build(f"{compiler} -o program a.c", PROGRAM, NAMES)
        moved = self.build(f"{compiler} -o program padding.c a.c", PROGRAM, NAMES)
        head = self.build(f"{compiler} -o program padding.c a.c", PROGRAM, NAMES, True)
        self.assertEqual(base.keys(), names)
        self.assertEmpty(self.changed(base, moved))
        self.assertEmpty([name for name in names if base[name].address == moved[name].address])
        self.assertEqual(self.changed(base, head), CHANGED & names)

    @parameterized.parameters(
        "-O2 -fPIE -pie",
        "-O0 -fPIE -pie",
        "-O2 -fPIE -pie -fno-plt",
        "-O2 -fPIE -pie -fcf-protection -Wl,-z,ibtplt",
        "-O2 -fno-pie -no-pie",
        "-O0 -fno-pie -no-pie",
        "-O2 -fPIC -no-pie",
        "-O2 -fPIC -shared",
    )
    @needs("gcc")
    def test_only_the_functions_with_a_planted_change_differ(self, flags):
        self.check_program(f"gcc {flags}", NAMES)

    @needs(f"{CROSS}gcc")
    def test_the_same_holds_on_aarch64_which_leaves_out_users_of_thread_local_data(self):
        (self.folder / "objdump").symlink_to(shutil.which(f"{CROSS}objdump"))
        self.environment["PATH"] = f"{self.folder}{os.pathsep}{os.environ['PATH']}"
        self.check_program(f"{CROSS}gcc -O2", {name for name in NAMES if "thread" not in name})

    @needs("gcc")
    def test_alignment_inside_a_function_is_no_change(self):
        base = self.build("gcc -O2 -o program a.c", PROGRAM, NAMES)
        head = self.build(
            "gcc -O2 -falign-loops=64 -falign-jumps=64 -o program a.c", PROGRAM, NAMES
        )
        self.assertEmpty(self.changed(base, head))

    @needs("gcc")
    def test_a_stripped_library_leaves_out_what_uses_a_symbol_that_is_gone(self):
        command = "gcc -O2 -fPIC -shared -s -o program a.c"
        base = self.build(
            command, PROGRAM, {"up", "callee", "global_field", "library_callee", "text"}
        )
        head = self.build(command, PROGRAM, base.keys(), True)
        self.assertEqual(base.keys(), {"library_callee", "text"})
        self.assertEqual(self.changed(base, head), {"library_callee"})

    @needs("gcc")
    def test_a_constant_that_may_be_an_address_leaves_its_function_out(self):
        source = "char big[9000000]; int limit(void) { return 5000001; } int main() {}"
        found = self.build("gcc -O2 -fno-pie -no-pie -o program a.c", source, {"limit", "main"})
        self.assertEqual(found.keys(), {"main"})

    @needs("g++")
    def test_a_name_covers_its_overloads_and_a_call_tells_them_apart(self):
        names = {"pick", "caller", "other"}
        base = self.build("g++ -O2 -o program a.cc", OVERLOADS, names)
        head = self.build("g++ -O2 -o program a.cc", OVERLOADS, names, True)
        self.assertEqual(base.keys(), names)
        self.assertEqual(self.changed(base, head), {"pick", "caller"})

    @parameterized.parameters("", "-C symbol-mangling-version=v0")
    @needs("rustc")
    def test_rusts_hashes_are_no_change(self, flags):
        names = {"a::inner", "a::outer"}
        base = self.build(f"rustc -O {flags} -C metadata=1 -o program a.rs", RUST, names)
        head = self.build(f"rustc -O {flags} -C metadata=2 -o program a.rs", RUST, names, True)
        self.assertEqual(base.keys(), names)
        self.assertEqual(self.changed(base, head), {"a::inner"})

    @needs("go")
    def test_go_functions_that_only_moved_are_the_same(self):
        names = {"main.inner", "main.outer", "runtime.mallocgc", "runtime.morestack"}
        base = self.build("go build -o program a.go", GO, names)
        head = self.build("go build -o program a.go", GO, names, True)
        self.assertEqual(base.keys(), names)
        self.assertEqual(self.changed(base, head), {"main.inner"})

    @needs("gcc")
    def test_another_architecture_gives_nothing(self):
        command = "gcc -m32 -shared -nostdlib -o program a.c"
        self.assertEmpty(self.build(command, "int f(void) { return 1; }", {"f"}))

    @needs()
    def test_a_file_that_is_no_binary_is_named_as_the_cause(self):
        with self.assertRaisesRegex(UnavailableError, "readelf failed.*ELF"):
            machine_code(self.folder / "padding.c", {"f"}, self.tools)

    def test_without_binutils_the_error_has_the_remedy(self):
        self.environment["PATH"] = str(self.folder)
        with self.assertRaisesRegex(UnavailableError, "apt-get install binutils"):
            machine_code(self.folder / "program", {"f"}, self.tools)


if __name__ == "__main__":
    absltest.main()

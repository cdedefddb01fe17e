"""The kernels of CPUs that this machine is not, under QEMU."""
import platform

import pytest
from conftest import GENERATOR, ROOT

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates other CPUs from x86-64")

CORE = ROOT / "runtime/core"
KERNELS = sorted(CORE.glob("kernels/**/*.c"))
FLAGS = ["-D_GNU_SOURCE", f"-I{ROOT}/runtime", f"-I{ROOT}/runtime/include", f"-I{GENERATOR.parent}/runtime"]


def test_the_arm_kernels_pass_the_kernel_tests(tenon):
    callers = [*CORE.glob("base/*.c"), *CORE.glob("value/*.c"), CORE / "csv/scan.c", CORE / "csv/write.c",
               CORE / "source/column.c"]
    compile_for_arm = tenon.program("aarch64-linux-gnu-gcc")
    compile_for_arm(*FLAGS, "-O2", "-c", *KERNELS)
    compile_for_arm(*FLAGS, f"-I{ROOT}/tests/harness/cross", "-static", "-ffunction-sections", "-fdata-sections",
                    "-Wl,--gc-sections", ROOT / "tests/runtime/kernels_test.c", *callers, *tenon.folder.glob("*.o"), "-lm")
    assert tenon.program("qemu-aarch64")("a.out").stdout == "chosen: neon\ntesting: neon\ntesting: portable\n"


def test_the_fastest_supported_cpu_is_chosen_unless_another_is_named(tenon):
    tenon.write({"main.c": "#include <stdio.h>\n#include <tenon/kernels/kernels.h>\n"
                           "int main(void) { fputs(tn_cpu->name, stdout); }\n"})
    tenon.program("gcc")(*FLAGS, "main.c", *KERNELS)
    for cpu, wanted, chosen in [("Haswell", "", "avx2"), ("Haswell", "portable", "portable"), ("Haswell", "neon", "avx2"),
                                ("Haswell,-pclmulqdq", "", "portable"), ("qemu64", "avx2", "portable")]:
        assert tenon.program("qemu-x86_64")("-cpu", cpu, "a.out", env={"TENON_KERNEL": wanted}).stdout == chosen

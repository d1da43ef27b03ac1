from pathlib import Path
from subprocess import PIPE

from tests.batches import ROOT, python

EXAMPLE = ROOT / "resine/examples/clarinet.flac"
KERNEL = """
from resine.dsp.jit import kernel

@kernel
def total(count):
    return sum([number * number for number in range(count)])
"""
WORKER = """
import sys
from resine.app.batch.compiling import noting_compilation
from squares import total
print("ready", flush=True)
sys.stdin.read()
with noting_compilation(print):
    assert total(4) == 14
"""


def test_of_two_workers_only_one_compiles_and_it_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", "cache")
    Path("squares.py").write_text(KERNEL)
    with python("-c", WORKER, stdin=PIPE) as first, python("-c", WORKER, stdin=PIPE) as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        first.stdin.close()
        second.stdin.close()
        notes = sorted(worker.stdout.read() for worker in (first, second))
        assert (first.wait(), second.wait()) == (0, 0)
    assert notes[0] == ""
    assert "happens once" in notes[1]


def test_the_helpers_compile_only_kernels_that_the_job_goes_on_to_use(tmp_path):
    code = f"""
import sys, resine
from numba.core.dispatcher import Dispatcher
from resine.app.batch.tasks import ConvertTask
from resine.inference import warm_up

def in_use():
    modules = [module for name, module in sys.modules.items() if name.startswith("resine.")]
    kernels = [k for module in modules for k in vars(module).values() if isinstance(k, Dispatcher)]
    return {{(kernel, types) for kernel in kernels for types in kernel.signatures}}

resine.convert({str(EXAMPLE)!r}, sys.argv[1])
needed = in_use()
for stage in ConvertTask().stages:
    getattr(warm_up, stage)()
print(len(needed) > 20, in_use() - needed)
"""
    with python("-c", code, tmp_path / "out.wav") as process:
        assert process.communicate() == ("True set()\n", "")

from pathlib import Path
from subprocess import PIPE

from tests.batches import python

KERNEL = """
from resine.dsp.jit import kernel

@kernel
def total(count):
    return sum([number * number for number in range(count)])
"""
WORKER = """
import sys
from resine.app.batch.compiling import noting_compilation, take_turns_compiling
from squares import total
take_turns_compiling()
print("ready", flush=True)
sys.stdin.read()
with noting_compilation(print):
    assert total(4) == 14
"""


def test_of_two_workers_only_one_compiles_and_it_says_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("squares.py").write_text(KERNEL)
    with python("-c", WORKER, stdin=PIPE) as first, python("-c", WORKER, stdin=PIPE) as second:
        assert first.stdout.readline() == second.stdout.readline() == "ready\n"
        first.stdin.close()
        second.stdin.close()
        notes = sorted(worker.stdout.read() for worker in (first, second))
        assert (first.wait(), second.wait()) == (0, 0)
    assert notes[0] == ""
    assert "happens once" in notes[1]

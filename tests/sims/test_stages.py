"""The compiler's stages, each by itself, and the faults that only its types can prevent."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import case, cell_of, game, near, played

from cardlab.sims.compiler.frontend.builder import Dialect
from cardlab.sims.compiler.ir import passes
from cardlab.sims.compiler.ir.builder import FunctionBuilder
from cardlab.sims.compiler.ir.nodes import FINISHED, SUSPENDED, Module, Return
from cardlab.sims.compiler.ir.printer import printed
from cardlab.sims.compiler.ir.types import INT, Pointer
from cardlab.sims.compiler.llvm.emitter import llvm_text
from cardlab.sims.compiler.program import Program
from cardlab.sims.compiler.records import Array, float_bits
from cardlab.sims.compiler.runtime import clock
from cardlab.sims.compiler.stdlib import primitives as p
from cardlab.sims.errors import TrialOverdue

NUMBERS = Pointer(Array, int)


def opcodes(function):
    return [one.opcode for one in function.instructions()]


def test_the_builder_folds_constants():
    out = FunctionBuilder("f")
    assert out.op("mul", out.op("add", 2, 3), 4) == 20 and not opcodes(out.function)


def test_passes_remove_what_is_unreachable_or_unused():
    out = FunctionBuilder("f")
    used = out.op("add", out.read_state(3), 1)
    out.op("mul", used, 7)
    out.write_state(3, used)
    out.block.end = Return(FINISHED)
    out.new_block()
    passes.run_passes(module := Module([out.function], 4, {}))
    assert opcodes(out.function) == ["load_state", "add", "store_state"]
    assert len(out.function.blocks) == 1 and "store_state" in printed(module)
    assert "add i64" in llvm_text(module) and "mul i64 %r" not in llvm_text(module)


def test_only_live_registers_are_kept_across_a_suspension():
    out = FunctionBuilder("f")
    early, late = out.read_state(3), out.read_state(4)
    out.write_state(5, early)
    out.emit("suspend")
    out.write_state(5, late)
    out.block.end = Return(FINISHED)
    passes.run_passes(Module([out.function], 6, {}))
    assert list(out.function.kept.values()) == [{late}]
    assert Return(SUSPENDED) in [block.end for block in out.function.blocks]


__source__ = Path(__file__).read_text("utf-8")  # the compiler takes this file for a user's


def squares(count, found):
    for n in range(count):
        found[n] = n * n


def test_a_plain_function_goes_through_every_stage():
    found = np.zeros(5, np.int64)
    assert Program(squares, [], [INT, NUMBERS], Dialect()).bind(None)(4, found) == FINISHED
    assert found.tolist() == [0, 1, 4, 9, 0]


def litter(count, found):
    rows = [[1], [2]]
    row = kept = rows[0]
    for n in range(count):
        row = rows[n % 2]
        options = [item for item in row if item == 1] or [3]
        item = options[0]
        if n >= 0 and (doubled := row * 2):
            found[0] += item + len(doubled)
        if n == 7:
            kept = [n, n]
    found[1] = row[0] + sum(kept)


def test_a_loop_gives_back_the_lists_that_no_variable_keeps():
    """Its lists would fill the frame several times."""
    found = np.zeros(2, np.int64)
    assert Program(litter, [], [INT, NUMBERS], Dialect()).bind(None)(2_000_000, found) == FINISHED
    assert found.tolist() == [8_000_000, 16]


def vectors(a, b, found):
    p.vector_add(a, b, b, 0.5)
    p.vector_leaky(a, a, a, 0.25)
    found[0] = float_bits(p.vector_dot(a, b, b, 0.0))


def test_vectors_round_as_numpy_does_in_a_fixed_order():
    a, b = np.random.default_rng(0).normal(size=(2, 64)).astype(np.float32)
    expected, found = a + b * np.float32(0.5), np.zeros(1, np.int64)
    expected = np.where(expected > 0, expected, expected * np.float32(0.25))
    Program(vectors, [], [INT, INT, NUMBERS], Dialect()).bind(None)(a, b, found)
    total = expected * b
    while len(total) > 1:
        total = total[: len(total) // 2] + total[len(total) // 2 :]
    assert a.tolist() == expected.tolist() and found.view(float)[0] == total[0]


@pytest.mark.parametrize(
    ("stage", "text"), [("types", "line 8: pot\n"), ("ir", "suspend"), ("llvm", "define i64 @main")]
)
def test_check_shows_each_stage(cli, folder, stage, text):
    body = "pot = table.roll(6)\nspent = table.roll(6)\nout.n = spent\n"
    body += "bet = table.choose(0, (1, 2))\ntable.score(0, pot * bet)"
    game(folder, "n=Count()", body)
    assert text in cli("check", "mine.py", "--show", stage).out


def test_the_kit_is_known_by_type(folder):
    assert near(played(case("wrong/noted")).mean("total"), 2)
    top = "def pay(t):\n    t.score(0, 3)"
    assert (
        played(f"{game(folder, 'n=Count()', 'pay(table)', top)} trials=9").mean("p1_score").value
        == 3
    )


@pytest.mark.parametrize("plain", ["true", "false"])
def test_a_trial_that_never_ends_is_named(monkeypatch, plain):
    monkeypatch.setattr(clock, "TRIAL_SECONDS", 2)
    with pytest.raises(TrialOverdue, match=r"(?s)line \d+.*still in this loop"):
        played(f"{case('wrong/endless_nested')} plain={plain}")


@pytest.mark.parametrize(("k", "score"), [(0, 1 / 3), (2, 0.3), (3, 0.125)])
def test_scores_are_not_rounded(k, score):
    assert near(played(f"{case('wrong/small_scores')} game.k=1 trials=900").mean("p1_score"), 0.002)
    found = played(f"{case('wrong/small_scores')} game.k={k} trials=9")
    assert found.mean("p1_score").value == pytest.approx(score, abs=1e-12)
    assert k != 2 or found.mean("p1_wins").value == 0.5


def test_a_rare_fine_score_has_the_run_counted_again(cli, folder):
    words = game(folder, "n=Count()", "table.score(0, 1 / 3 if table.roll(3000) == 1 else 0)")
    found = cli("run", words, "trials=30000", "log=false", "--json").json
    assert found["cells"][0]["outcomes"]["p1_score"]["max"] == pytest.approx(1 / 3, abs=1e-12)


def test_seats_that_never_play_win_nothing(cli):
    result = cli("run", *case("wrong/phantom_seats").split(), "trials=50", "log=false", "--json")
    assert (
        result.json["cells"][0]["outcomes"]["p3_wins"]["mean"] == 0 and "table.team" in result.err
    )


@pytest.mark.slow
def test_hashes_and_sets_are_the_same_in_every_process(folder):
    body = "out.n = hash(table.deck().top.suit) % 1000 + len(next(iter({'a', 'bb', 'ccc'}))) * 0"
    words = game(folder, "n=Count()", body)
    code = f"from helpers import played; print(played({words!r} + ' trials=20 plain=true').digest)"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    run = [
        subprocess.check_output([sys.executable, "-c", code], env=env | {"PYTHONHASHSEED": s})
        for s in "12"
    ]
    assert run[0] == run[1] and cell_of(words)

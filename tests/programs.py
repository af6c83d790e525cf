"""Random programs from the whole of what compiles. `python tests/programs.py MINUTES` tries many.

Each program works on a variable of every type, and folds them all into its outcomes at the end.
"""

import random
import re
import sys
import time
from collections import Counter

import numpy as np

from cardlab.sims.checks.validation import make_cell
from cardlab.sims.compiler.frontend.lowering import NotCompiled
from cardlab.sims.engine.compiled.kernel import SAMPLE, bound, play_rows
from cardlab.sims.engine.trial import play_trial
from cardlab.sims.errors import BadInput, TrialFailed
from cardlab.sims.loading.source import Source

HEAD = """
import bisect, copy, random, heapq, math, itertools as it, operator, statistics, numpy as np
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from functools import reduce
from cardlab.kit import *
OPTIONS = {"n": Whole(3), "odds": Real(0.3), "mode": Choice("a", "b")}
OUTCOMES = {"h": Count(), "g": Count(), "a": Amount(), "w": Label("p1", "p2", "p3")}
PRIMES, NAMES, WORTH, ODD = [2, 3, 5, 7], ("ab", "", "Zed", "p2"), {"hearts": 3, "clubs": -1}, {1, 3}
SHAPES = {(1, 1): 5, (2,): 7, (1, 2, 3): 11}
Pair = namedtuple("Pair", "left right")
class Hue(Enum):
    RED = "r"
    BLUE = "b"
class Level(IntEnum):
    LOW = 1
    HIGH = 4
@dataclass
class Box:
    n: int = 0
    items: list = field(default_factory=list)
    def add(self, x, times=1):
        self.items += [x] * times
        return len(self.items)
    @property
    def double(self):
        return self.n * 2
@dataclass(frozen=True, order=True)
class Key:
    a: int
    b: int = 2
class Base:
    bonus = 1
    def __init__(self, n):
        self.n = n
    def worth(self):
        return self.n + self.bonus
class Rich(Base):
    def __init__(self, n):
        super().__init__(n + 1)
        self.bonus = 5
    def worth(self):
        return 2 * super().worth()
class Ledger:
    def __init__(self):
        self.n = 0
    def note(self, n):
        self.n += n % 7
    def score(self, seat, n):
        self.n += seat + n % 5
        return self.n
    def choose(self, seat, xs):
        return len(xs) + seat
    def show(self, n):
        self.n ^= n % 3
def credit(t, n):
    t.note(f"credit {n}")
    return t.roll(3) + n
class Over(Exception):
    def __init__(self, n):
        self.n = n
def within(n):
    if n % 5 == 0:
        raise Over(n + 1)
    return n
def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)
def subsets(xs):
    if not xs:
        return [[]]
    rest = subsets(xs[1:])
    return rest + [[xs[0]] + r for r in rest]
def many(first, *rest, scale=2):
    return first * scale + sum(rest) + len(rest)
def evens(xs):
    for x in xs:
        if x % 2 == 0:
            yield x
def fold(xs):
    h = 7
    for x in xs:
        h = (h * 31 + x) % 1_000_003
    return h
def letters(w):
    return fold(ord(ch) for ch in w)
def play(table, rules, out):
    stock = table.deck()
    pile = stock.deal(1, 6)[0]
    i = j = table.roll(9)
    b, f, w, c, o, v, hue = table.coin(), 0.5, "ab", stock.draw(), None, 1, Hue.RED
    xs, ys = [table.roll(6) for _ in range(5)], [3, 1, 2]
    cs, t, u = [stock.draw() for _ in range(3)], (i, 2), tuple(ys)
    d, s, k, q = {1: 2, i: 5}, {1, i}, Counter(xs), deque(xs, maxlen=7)
    m, dd, box, z = [[1, 2], [i]], defaultdict(list), Box(i), np.zeros(5, dtype=np.int32)
    led, tb, die, say = Ledger(), table, table.roll, table.note
    turns, walker = it.cycle(ys), iter(xs)
    def bump(by=1):
        nonlocal j
        j += by
        return j
    def shrink(x):
        return x + (ys.pop(0) if ys else 0)
    moves = [lambda: bump(2), lambda: i + len(xs), lambda: 3]
"""
TAIL = """
    out.h = fold([i % 9973, j % 9973, b, letters(w), c.rank, -1 if o is None else o % 97, box.n % 97,
                  led.n, fold(xs), fold(ys), fold(t), fold(u), fold(sorted(s)), fold(q), hue is Hue.RED])
    out.g = fold([fold(a * 3 + n for a, n in d.items()), fold(a * 5 + n for a, n in k.items()),
                  fold(map(fold, m)), fold(a + fold(n) for a, n in dd.items()), fold(box.items),
                  fold(x.rank + letters(x.suit) for x in [*cs, *pile]), fold(z), isinstance(v, int)])
    out.a, out.w = (f + v) % 1000, f"p{i % 3 + 1}"
"""
# `<type>` stands for any expression of that type. The first line of each has no such holes.
GRAMMAR = {
    "int": """led.n; die(4); tb.pick(3); credit(tb, 1); led.score(1, 3); random.randint(1, 6); i; j; 0; 1; -3; 7; rules.n; table.roll(6); box.n; len(pile); t[1]; bump(); Level.HIGH + 0
        <int> + <int>; <int> - <int>; <int> * <int>; <int> // <nonzero>; <int> % <nonzero>; -<int>
        <int> ** <small>; <int> << <small>; <int> >> <small>; <int> & <int>; <int> | <int>; ~<int>
        <int> ^ <int>; abs(<int>); min(<int>, <int>); max(<int>, <int>, 2); <int> + <bool>
        (<int> if <bool> else <int>); (<opt> or <int>); divmod(<int>, <nonzero>)[<small> % 2]
        len(<list>); sum(<list>); sum(<iter>); max(<iter>, default=0); min(<list>, key=lambda x: x % 3, default=1)
        (<list> or [1])[<int> % -1]; xs[<int> % len(xs)]; <list>.count(<int>); PRIMES[<int> % 4]; next(iter(<iter>), 9)
        next((x for x in <iter> if x > <int>), -1); <dict>.get(<int>, 4); len(<dict>); len(<set>); max(<set>, default=2)
        <counter>[<int>]; <counter>.total(); int(<float>); round(<float>); math.floor(<float>); math.ceil(<float>)
        <card>.rank; len(<word>); letters(<word>); WORTH.get(<word>, 0); SHAPES.get(<tuple>, 0); fib(<small> + 2)
        many(<int>, *<list>, scale=<int>); many(*<pair>); Pair(<int>, right=<int>).right; Key(<int>).b; box.double
        box.add(<int>, times=<small>); (Rich(<int>) if <bool> else Base(<int>)).worth(); (lambda x, y=<int>: x - y)(<int>)
        (j := <int>); math.comb(<small> + 3, 2); math.gcd(<int>, <int>); <int>.bit_length(); int(str(<int>)); z[<int> % 5]
        reduce(operator.sub, <iter>, 1); math.prod(<list>); len(dd[<int>]); Level(1 + 3 * <bool>) * 2; z.sum(); z.argmax()
        sum(len(p) for p in subsets(<list>[:3])); sum(x * y for x, y in it.combinations(<list>[:6], 2)); 10 ** 18 * <int> % 97
        fold(fold(p) for p in it.permutations(<list>[:3], <small>)); fold(x - y for x, y in it.product(<list>[:3], repeat=2))
        fold(len(list(g)) + x for x, g in it.groupby(<list>)); fold(map(fold, it.combinations(<list>[:5], <small>)))
        next(turns, 0); next(walker, 0); reduce(lambda x, y: x + shrink(y), map(bump, xs[:]), 0); reduce(lambda x, y: x + bump(y % 3), map(bump, xs[:]))
        moves[<small> % 3](); bisect.bisect(sorted(<list>), <int>); replace(Key(<int>), b=<int>).b; copy.copy(box).n""",
    "nonzero": "3; -2; 7; 4; table.roll(5)\n(<int> or 1); (abs(<int>) + 1)",
    "small": "0; 1; 2; 3; table.pick(3)\n(<int> % 4)",
    "bool": """b; True; False; table.coin(); table.chance(rules.odds); rules.mode == "a"; hue == Hue.BLUE
        <int> < <int> <= <int>; <int> == <int>; <int> != <number>; <float> >= <int>; not <any>; bool(<any>)
        (<bool> and <bool>); (<bool> or <bool>); <bool> ^ <bool>; <opt> is None; <opt> == <opt>; <word> < <word>; <word> == <word>
        <int> in <list>; <int> not in <set>; <int> in <dict>; <int> in range(<int>, <int>, <nonzero>); <word> in NAMES; "a" in <word>
        <list> == <list>; <list> < <list>; <tuple> >= <tuple>; <pair> < <pair>; <tuple> == <pair>; <set> <= <set>; <set> > <set>; <set> == <set>
        <dict> == <dict>; <counter> == <counter>; <counter> <= <counter>; <list> is xs; any(x > <int> for x in <iter>); all(<iter>)
        <card> == <card>; <card> in pile; <card>.has("red"); <card>.related(<card>); <card>.same(<card>, "suit"); <card>.has(<card>.suit)
        Key(<int>, <int>) < Key(<int>); Box(<int>) == box; <word>.startswith("p"); isinstance(<number>, float); <set>.isdisjoint(<list>)""",
    "float": """f; 0.1; 2.5; -1.5; rules.odds
        <int> / <nonzero>; <float> + <int>; <float> * <float>; <float> - <float>; float(<int>); abs(<float>); -<float>
        math.sqrt(abs(<int>)); math.log(abs(<int>) + 1); 1.5 ** <small>; <float> // 0.7; <float> % 2; round(<float>, 1)
        sum(x / 10 for x in <iter>) + 0.0; statistics.fmean(<list>[:5] + [1]); max(<float>, 0.2); math.exp(<small>)""",
    "number": "v\n<int>; <float>; (<int> if <bool> else <float>); 2 ** (<small> - 1); max(<int>, <float>); <number> + <number>; <number> * 2",
    "opt": "o; None\n<int>; (<int> if <bool> else None); <dict>.get(<int>); max(<list>, default=None)",
    "word": """w; "p2"; ""; "hearts"; hue.name; hue.value; rules.mode
        <card>.suit; <card>.name; NAMES[<int> % 4]; f"p{i % 4 + 1}"; f"{w[:3]}-{b}{o}"; <word>[:4] + <word>[-2:]; <word>.upper()
        min(<word>, <word>); (<word> or <word>); "".join(sorted(x.suit[0] for x in <cards>)); str(<opt>); f"{f:.1f}{v}"; format(<float>, ".2f"); str(<card>)""",
    "card": """c; stock.top; stock[-1]; stock.draw(); stock.draw_any(); stock[i % 20]
        (<cards> or [c])[0]; max(<cards>, key=lambda x: (x.suit, x.rank), default=c); table.choose(0, <cards> or pile or [c])""",
    "cards": """cs; pile[:3]; list(pile); stock[2:9:3]; list(stock.draw_set(2))
        [x for x in <cards> if x.rank > <int>]; sorted(<cards>, key=lambda x: x.rank, reverse=<bool>); <cards>[:4] + [<card>]""",
    "list": """xs; ys; []; PRIMES[:]; box.items; m[0]; m[-1]; z.tolist()
        [<int>, <int>]; list(<iter>)[:12]; sorted(<iter>)[:12]; sorted(<list>, key=lambda x: x % 3, reverse=<bool>); sorted(<set>)
        <list>[<opt>:<opt>]; <list>[<opt>::<nonzero>]; (<list> + <list>)[:12]; [<int>] * <small>; (<list> or <list>); <list>.copy()
        [x + <int> for x in <iter> if <bool>][:12]; [y for x in m for y in x if y != <int>][:12]; [*<pair>, *<list>][:12]; dd[<small>]
        [x for x in <list>[:9] if <bool>]; sorted(x for x in <iter> if x % 2)[:12]; [x for x in <dict> if x > <int>]
        [n for _, n in <counter>.most_common(<small>)]; [x for x, _ in <counter>.most_common()]; (<list> if <bool> else <list>)""",
    "iter": """range(4); range(5, 0, -2); u; d; k.values(); z
        <list>[:]; <tuple>; range(<small>, <small> + 4); reversed(<list>[:]); evens(<list>[:]); (x * y for x, y in zip(<iter>, <list>[:]))
        (n + x for n, x in enumerate(<iter>, <small>)); map(abs, <iter>); filter(None, <iter>); it.chain(<iter>, <iter>); list(q)
        (y - x for x, y in it.pairwise(<iter>)); it.islice(<iter>, <small>); it.accumulate(<iter>); list(<dict>.values()); list(<counter>.elements())[:9]
        it.dropwhile(bool, <iter>); it.starmap(operator.sub, it.zip_longest(<list>[:], <tuple>, fillvalue=2)); heapq.nlargest(2, <iter>)""",
    # These read `ys` as they go, while a loop's body or a key changes it.
    "live": """ys; reversed(ys); it.cycle(ys); turns; walker; it.chain(ys, xs); filter(None, ys); map(bump, ys); evens(ys)
        (n + x for n, x in enumerate(<live>)); (x - y for x, y in zip(<live>, ys)); (x * y for x, y in zip(ys, map(shrink, xs[:])))
        (x + y for x, y in it.zip_longest(ys, xs, fillvalue=1)); (y - x for x, y in it.pairwise(<live>)); it.accumulate(<live>)
        (x for x, _ in it.groupby(ys, key=lambda x: bump() % 2)); (x + sum(g) for x, g in it.groupby(ys)); it.takewhile(bool, <live>)
        it.islice(<live>, 1, 6, 2); it.compress(<live>, ys); (x for x, _ in it.product(ys, xs)); (x for x, _ in it.combinations(ys, 2))""",
    "pair": "t; (1, 2)\n(<int>, <int>); divmod(<int>, <nonzero>); Pair(<int>, 3)._replace(left=<int>)[:]",
    "tuple": "u; (); (2,); (1, 1)\n<pair>; tuple(<iter>)[:9]; (<tuple> + <tuple>)[:9]; <tuple>[1:]; (<int>, <int>, <int>)",
    "dict": """d; {}
        {<int>: <int>, 1: <int>}; {x % 5: x for x in <iter>}; dict(zip(<list>[:], <list>[:])); <dict> | <dict>; {**<dict>, 2: 0}; dict.fromkeys(<list>, 1)""",
    "set": "s; set(); ODD | {2}\n{<int>, <int>}; set(<iter>); {x % 4 for x in <iter>}; <set> | <set>; <set> & <set>; <set> - <set>; <set> ^ <set>; <set>.union(<list>)",
    "counter": "k; Counter()\nCounter(<iter>); <counter> + <counter>; <counter> - <counter>; <counter> & <counter>; <counter> | <counter>",
    "change": "ys.append(j % 5); ys and ys.pop(); ys and ys.pop(0); ys.reverse(); ys.insert(0, 2); ys.clear(); xs.append(4)",
    "any": "q; pile; box\n<int>; <list>; <opt>; <word>; <dict>; <tuple>; <float>; <set>",
}
SIMPLE = """led.note(<int>); led.show(<int>); led.score(0, <int>); j += led.choose(1, xs); say("x"); tb.note(f"{i}"); random.shuffle(xs)
i = <int> % 1000; j += <int> % 50; b = <bool>; f = <float>; w = <word>; c = <card>; o = <opt>; v = <number>; v /= 2
    xs = <list> or [4]; ys = <list>; cs = <cards>; t = <pair>; u = <tuple>; d = <dict>; s = <set>; k = <counter>; i, j = j, i; hue = Hue("b")
    i, *ys = <list> + [1]; *ys, i, j = <list> + [1, 2]; (i, j), b = <pair>, <bool>; ys.append(<int>); ys.extend(<list>[:4]); ys += <tuple>
    ys.insert(<int>, <int>); ys and ys.pop(<int> % len(ys)); ys and ys.remove(ys[-1]); ys.sort(reverse=<bool>); ys.reverse(); ys.clear()
    ys[<opt>:<opt>] = <list>; del ys[<opt>:<opt>:<nonzero>]; xs[<int> % len(xs)] += <int> % 9; m.append(<list>); m[<int> % len(m)] = <list>
    m[0].append(<int>); m.sort(); d[<int>] = <int>; d.pop(<int>, None); d.setdefault(<int>, <int>); d.update(<dict>); d and d.popitem()
    s.add(<int>); s.discard(<int>); s |= <set>; s -= <set>; s &= <set>; k[<int>] += 1; k.update(<list>); k.subtract(<list>); k -= <counter>; k += Counter(<list>)
    del k[<int>]; q.append(<int>); q.appendleft(<int>); q and q.popleft(); q.rotate(<int>); q.extend(<list>); dd[<small>].append(<int>)
    box.n += <int> % 9; box.items = <list>; box = Box(<int>, <list>); z[<int> % 5] += <int> % 100; bump(by=<small>); pile.shuffle(); pile.reverse()
    pile.sort(key=lambda x: x.suit); pile.put_under(stock.draw()); pile.put_on_top(stock.draw_set(2)); pile and pile.remove(pile[-1])
    cs.append(stock.take(<small>)); assert <bool> or <bool> or <bool>; i = <list>[<small>] if b else i; stock.shuffle()
    pile.put_under(stock.draw(), stock.draw()); pile.put_on_top(stock.deal(2, <small>)[1]); stock.put_on_top(pile)
    table.facts(a=bump(), b=xs); tb.facts(n=ys and ys.pop()); table.facts(n=die(3)); table.facts(n=[box.add(x) for x in t])
    table.facts(n=(j := i + 1)); table.facts(n=sorted(xs), m=max(xs, default=0)); table.facts(n=dd[i % 3], top=stock.draw())
    turns = it.cycle(ys); walker = iter(ys); i = (z[1:4] > <int>).sum() + len(np.unique(z)); np.random.shuffle(z); z[:3][0] = <small>
    j += np.random.choice(<list> + [1]) % 9; ys = np.random.permutation(xs).tolist(); ys = list(np.random.default_rng().integers(1, 7, size=3) * 2)
    m = copy.deepcopy(m); box = copy.deepcopy(box); heapq.heappush(ys, <int>); ys and heapq.heappop(ys); heapq.heapify(xs)"""
RISKY = """j = within(<int>); i = <list>[<int> % 7]; j += <dict>[<int>] % 9; ys.remove(<int>); i = ys.pop(); j = max(<iter>); q.popleft()
    i = <list>.index(<int>); s.remove(<int>); j = next(x for x in <iter> if x > 3); if <bool>: raise ValueError(<int>)"""
IN_LOOPS = "if <bool>: break; if <bool>: continue"
BLOCKS = [
    ["if <bool>:"],
    ["if <bool>:", "elif <bool>:", "else:"],
    ["for i in <iter>:"],
    ["for i in it.islice(<live>, 6):\n    j += i % 9\n    <change>"],
    ["for i in it.islice(<live>, 4):\n    <change>\n    j += i % 9"],
    ["for n, j in enumerate(<list>[:4]):", "else:"],
    ["for _ in range(<small> * 9):"],
    ["while table.chance(0.6):"],
    ["while <bool> and not table.capped(30):", "else:"],
    ["match <tuple>:\n  case ():", "  case (1, j) | (j,):", "  case (i, *ys) if <bool>:"],
    ["match <opt>:\n  case None:", "  case 1 | 2:", "  case int(j):"],
    ["try:", "except IndexError:"],
    ["try:", "except Over as over:\n    i = over.n % 1000", "except LookupError:", "else:"],
    ["try:", "except (ValueError, KeyError):", "except Exception:"],
]


def _choices(text):
    return [choice.strip() for choice in re.split("[;\n]", text)]


def _filled(template, rng, depth):
    def expression(hole):
        text = GRAMMAR[hole[1]]
        leaf = depth <= 0 or rng.random() < 0.3
        return f"({_filled(rng.choice(_choices(text.splitlines()[0] if leaf else text)), rng, depth - 1)})"

    return re.sub(r"<([a-z]+)>", expression, template)


def _block(rng, depth, indent, in_loop):
    for _ in range(rng.randint(1, 3) if indent > 1 else 7):
        if depth and rng.random() < 0.3:
            for head in rng.choice(BLOCKS):
                lines = _filled(head, rng, 2).split("\n")
                yield from ("    " * indent + line for line in lines)
                yield from _block(
                    rng, depth - 1, indent + 1, in_loop or head.startswith(("for", "while"))
                )
                if head == "try:":
                    yield "    " * (indent + 1) + _filled(rng.choice(_choices(RISKY)), rng, 2)
        else:
            choices = _choices(IN_LOOPS if in_loop and rng.random() < 0.2 else SIMPLE)
            yield "    " * indent + _filled(rng.choice(choices), rng, 3)


def program(seed):
    return HEAD + "\n".join(_block(random.Random(seed), 2, 1, False)) + TAIL


def compare(seed, trials=25):
    """Raises AssertionError if compiled code gives any other result than Python."""
    try:
        cell = make_cell(Source("random", f"random{seed}.py", program(seed)), {}, {})
        code = bound(cell, SAMPLE)
    except (NotCompiled, BadInput, SyntaxError) as error:
        return Counter({"not compiled": 1, f"  {getattr(error, 'faults', [error])[0]}"[-150:]: 1})
    rows, failed, found = (
        np.zeros((len(cell.columns), trials), np.int64),
        set(),
        Counter(programs=1),
    )
    play_rows(cell, code, 0, rows, lambda n: failed.add(n) or 0)
    for n in range(trials):
        try:
            row = play_trial(cell, n).row
        except TrialFailed:
            row = None
        assert n in failed or row == tuple(rows[:, n]), f"program {seed} differs in trial {n}"
        found["equal" if n not in failed else "handed back" if row else "raised in both"] += 1
    return found


if __name__ == "__main__":
    total, seed = Counter(), int(sys.argv[2]) if sys.argv[2:] else 1000
    deadline = time.monotonic() + 60 * float(sys.argv[1])
    while time.monotonic() < deadline:
        try:
            total += compare(seed)
        except Exception as error:
            total["FAULTS"] += 1
            print(f"seed {seed}: {type(error).__name__}: {str(error)[:200]}", flush=True)
        seed += 1
    print(*(f"{count:8,} {name}" for name, count in total.most_common(40)), sep="\n")
    sys.exit(bool(total["FAULTS"]))

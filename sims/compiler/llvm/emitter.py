"""From IR to LLVM's text. Each opcode has a template, in which `{r}` is its result."""

from collections.abc import Iterator
from pathlib import Path

from cardlab.sims.compiler.ir.nodes import (
    LANES,
    RESUMING,
    Block,
    Branch,
    Function,
    Instruction,
    Module,
    Phi,
    Return,
)
from cardlab.sims.compiler.ir.types import BoxRegion, Register, Slot

RUNTIME = Path(__file__).with_name("runtime.ll").read_text("utf-8")
CONTEXT, PASSED_ON = (
    "ptr noalias %frame, ptr noalias %state, ptr %host",
    "ptr %frame, ptr %state, ptr %host",
)
ARENA = "!tbaa !5"  # on what touches no fixed part of the frame
WEIGHTS = {None: "", False: ", !prof !0", True: ", !prof !3"}
VECTOR = f"<{LANES} x float>"

_REALS = "{r}.x = bitcast i64 {0} to double\n{r}.y = bitcast i64 {1} to double\n"
_REAL = "{r}.x = bitcast i64 {0} to double\n"
_AS_WORD = "\n{r} = bitcast double {r}.z to i64"
_WIDENED = "\n{r} = zext i1 {r}.bit to i64"
_IN_FRAME = "{r}.at = getelementptr inbounds i64, ptr %frame, i64 {0}\n"
_HALF_IN_FRAME = "{r}.at = getelementptr inbounds i32, ptr %frame, i64 {0}\n"
_IN_STATE = "{r}.at = getelementptr inbounds i64, ptr %state, i64 {detail}\n"
_IN_HOST = "{r}.at = getelementptr inbounds i64, ptr %host, i64 {detail}\n"
_AT_HOST = "{r}.at = getelementptr inbounds i64, ptr %host, i64 {0}\n"
_POINTERS = "{r}.a = inttoptr i64 {0} to ptr\n{r}.b = inttoptr i64 {1} to ptr\n"
_BYTES = "{r}.n = shl i64 {2}, 3\ncall void @llvm.memmove.p0.p0.i64(ptr {r}.a, ptr {r}.b, i64 {r}.n, i1 0)"
_PAIR = "\n{r} = extractvalue {{i64, i1}} {r}.p, 0\n{s}.bit = extractvalue {{i64, i1}} {r}.p, 1\n{s} = zext i1 {s}.bit to i64"  # noqa: E501


def _raw(bits: int) -> str:
    return f"{{r}}.a = inttoptr i64 {{0}} to ptr\n{{r}}.at = getelementptr i{bits}, ptr {{r}}.a, i64 {{1}}\n"


def _each(names: str, template: str) -> dict[str, str]:
    return {name: template.replace("NAME", name) for name in names.split()}


def _vector(*lines: str, result: str = "store V {r}.z, ptr {r}.p0, align 4") -> str:
    """The first three arguments are the addresses of a, b and c. `s` has the fourth in each lane."""
    loads = (
        f"{{r}}.p{n} = inttoptr i64 {{{n}}} to ptr\n{{r}}.{name} = load V, ptr {{r}}.p{n}, align 4"
        for n, name in enumerate("abc")
    )
    spread = (
        "{r}.d = bitcast i64 {3} to double\n{r}.f = fptrunc double {r}.d to float\n"
        "{r}.one = insertelement V poison, float {r}.f, i32 0\n"
        f"{{r}}.s = shufflevector V {{r}}.one, V poison, <{LANES} x i32> zeroinitializer"
    )
    return "\n".join([*loads, spread, *lines, result]).replace("V", VECTOR)


def _halving() -> Iterator[str]:
    """The sum of the lanes, in an order that is the same on every processor."""
    for n in (LANES >> step for step in range(1, LANES.bit_length())):
        whole = f"<{2 * n} x float>"
        for name, first in (("l", 0), ("h", n)):
            lanes = f"<{n} x i32> <{', '.join(f'i32 {first + k}' for k in range(n))}>"
            yield f"{{r}}.{name}{n} = shufflevector {whole} {{r}}.t{2 * n}, {whole} poison, {lanes}"
        yield f"{{r}}.t{n} = fadd <{n} x float> {{r}}.l{n}, {{r}}.h{n}"


_SCALED = "{r}.m = fmul V {r}.b, {r}.s"
_VECTORS = {
    "vector_scale": _vector("{r}.z = fmul V {r}.b, {r}.s"),
    "vector_add": _vector(_SCALED, "{r}.z = fadd V {r}.a, {r}.m"),
    "vector_leaky": _vector(
        _SCALED,
        "{r}.on = fcmp ogt V {r}.c, zeroinitializer",
        f"{{r}}.z = select <{LANES} x i1> {{r}}.on, V {{r}}.b, V {{r}}.m",
    ),
    "vector_dot": _vector(
        f"{{r}}.t{LANES} = fmul V {{r}}.a, {{r}}.b",
        *_halving(),
        "{r}.sum = extractelement <1 x float> {r}.t1, i32 0",
        result="{r}.z = fpext float {r}.sum to double" + _AS_WORD,
    ),
}
TEMPLATES = {
    **_each("add sub mul and or xor shl ashr lshr sdiv srem urem", "{r} = NAME i64 {0}, {1}"),
    **_each("eq ne slt sle sgt sge ult", "{r}.bit = icmp NAME i64 {0}, {1}" + _WIDENED),
    **_each("fadd fsub fmul fdiv", _REALS + "{r}.z = NAME double {r}.x, {r}.y" + _AS_WORD),
    **_each(
        "fabs sqrt floor ceil rint",
        _REAL + "{r}.z = call double @llvm.NAME.f64(double {r}.x)" + _AS_WORD,
    ),
    **{
        f"f{name}": _REALS + f"{{r}}.bit = fcmp o{name} double {{r}}.x, {{r}}.y" + _WIDENED
        for name in ("eq", "lt", "le", "gt", "ge")
    },
    **{
        f"checked_{name}": f"{{r}}.p = call {{{{i64, i1}}}} @llvm.s{name}.with.overflow.i64"
        + "(i64 {0}, i64 {1})"
        + _PAIR
        for name in ("add", "sub", "mul")
    },
    **{
        f"{name}32": "{r}.x = trunc i64 {0} to i32\n{r}.y = trunc i64 {1} to i32\n"
        + f"{{r}}.z = {name} i32 {{r}}.x, {{r}}.y\n{{r}} = zext i32 {{r}}.z to i64"
        for name in ("udiv", "urem")
    },
    "mulhigh": "{r}.x = zext i64 {0} to i128\n{r}.y = zext i64 {1} to i128\n"
    "{r}.z = mul nuw i128 {r}.x, {r}.y\n{r}.h = lshr i128 {r}.z, 64\n{r} = trunc i128 {r}.h to i64",
    "umin": "{r} = call i64 @llvm.umin.i64(i64 {0}, i64 {1})",
    "ctpop": "{r} = call i64 @llvm.ctpop.i64(i64 {0})",
    "ctlz": "{r} = call i64 @llvm.ctlz.i64(i64 {0}, i1 false)",
    "to_int": _REAL + "{r} = fptosi double {r}.x to i64",
    "to_float": "{r}.z = sitofp i64 {0} to double" + _AS_WORD,
    **_each("copy report", "{r} = add i64 {0}, 0"),
    "late": "{r} = add i64 {detail}, 0",
    "select": "{r}.c = icmp ne i64 {0}, 0\n{r} = select i1 {r}.c, i64 {1}, i64 {2}, !unpredictable !1",
    "load": _IN_FRAME + "{r} = load i64, ptr {r}.at{detail}",
    "store": _IN_FRAME + "store i64 {1}, ptr {r}.at{detail}",
    "load32": _HALF_IN_FRAME + "{r}.x = load i32, ptr {r}.at{detail}\n{r} = zext i32 {r}.x to i64",
    "store32": _HALF_IN_FRAME + "{r}.x = trunc i64 {1} to i32\nstore i32 {r}.x, ptr {r}.at{detail}",
    "load_state": _IN_STATE + "{r} = load i64, ptr {r}.at",
    "store_state": _IN_STATE + "store i64 {0}, ptr {r}.at",
    "raw_load": _raw(64) + "{r} = load i64, ptr {r}.at",
    "raw_store": _raw(64) + "store i64 {2}, ptr {r}.at",
    "raw_load32": _raw(32) + "{r}.x = load i32, ptr {r}.at\n{r} = sext i32 {r}.x to i64",
    "frame_address": _IN_FRAME + "{r} = ptrtoint ptr {r}.at to i64",
    "raw_move": _POINTERS + _BYTES,
    "move_words": "{r}.a = getelementptr i64, ptr %frame, i64 {0}\n"
    "{r}.b = getelementptr i64, ptr %frame, i64 {1}\n" + f"{_BYTES}, {ARENA}",
    "clear_words": _IN_FRAME
    + "{r}.n = shl i64 {1}, 3\ncall void @llvm.memset.p0.i64(ptr {r}.at, i8 0, i64 {r}.n, i1 0)",
    "barrier": 'call void asm sideeffect "", "~{{memory}}"(), ' + ARENA,
    "load_host": _AT_HOST + "{r} = load i64, ptr {r}.at",
    "store_host": _AT_HOST + "store i64 {1}, ptr {r}.at",
    "ask_host": _IN_HOST + "{r} = load volatile i64, ptr {r}.at",
    "tell_host": _IN_HOST + "store volatile i64 {0}, ptr {r}.at",
    "grow": "{r} = call i64 @grow(ptr %frame, i64 {0}, i64 {1}, i64 {2}, i64 {3}, i64 {4}), "
    + ARENA,
    "ask": "{r}.p = call {{i64, i1}} @ask(ptr %host, i64 {0}, i64 {1}, i64 {2}, i64 {3}, i64 {4})"
    + _PAIR,
    "call_native": "{r}.f = inttoptr i64 {0} to ptr\n{r} = call i64 {r}.f(i64 {1}, i64 {2}, i64 {3})",
    **_VECTORS,
    **_each("suspend catchable", ""),
}


class _Writer:
    """A mutable register becomes a place on the stack, which LLVM turns into SSA form again."""

    def __init__(self, module: Module) -> None:
        self.module, self.count = module, 0
        self.regions: dict[tuple[str, int], int] = {}
        self.lines: list[str] = []
        self.widths = {function.name: function.returns for function in module.functions}

    def temporary(self) -> str:
        self.count += 1
        return f"%t{self.count}"

    def read(self, slot: Slot) -> str:
        if isinstance(slot, int) or slot not in self.mutable:
            return str(slot) if isinstance(slot, int) else f"%{slot}"
        self.lines.append(f"{(name := self.temporary())} = load i64, ptr %{slot}.at.home")
        return name

    def name_for(self, register: Register) -> str:
        return self.temporary() if register in self.mutable else f"%{register}"

    def keep(self, registers: tuple[Register, ...], names: list[str]) -> None:
        kept = (pair for pair in zip(registers, names, strict=True) if pair[0] in self.mutable)
        self.lines += [f"store i64 {name}, ptr %{register}.at.home" for register, name in kept]

    def detail(self, one: Instruction) -> str | int:
        if one.opcode == "late":
            return self.module.constants[str(one.detail)]
        if one.opcode not in ("load", "store", "load32", "store32"):
            return one.detail
        if one.detail == "stack":  # it lies where lists of any region may lie at other times
            return ""
        owner = id(one.detail.box.root) if isinstance(one.detail, BoxRegion) else 0
        number = self.regions.setdefault((str(one.detail), owner), 10 + 2 * len(self.regions))
        return f", !tbaa !{number}" + (", !invariant.load !1" if one.detail == "input" else "")

    def instruction(self, one: Instruction) -> None:
        args, names = list(map(self.read, one.args)), list(map(self.name_for, one.results))
        if one.opcode == "call":
            shape, found = f"[{1 + self.widths[str(one.detail)]} x i64]", self.temporary()
            listed = ", ".join([PASSED_ON, *(f"i64 {arg}" for arg in args)])
            self.lines.append(f"{found} = call {shape} @{one.detail}({listed})")
            self.lines += [
                f"{name} = extractvalue {shape} {found}, {n}" for n, name in enumerate(names)
            ]
        else:
            first, last = (names[0], names[-1]) if names else (self.temporary(), "")
            self.lines.append(
                TEMPLATES[one.opcode].format(*args, r=first, s=last, detail=self.detail(one))
            )
        self.keep(one.results, names)

    def end(self, block: Block, shape: str) -> str:
        end, args = block.end, list(map(self.read, block.end_args))
        if isinstance(end, Return):
            built = "zeroinitializer"
            for n, arg in enumerate([end.status, *args]):
                self.lines.append(
                    f"{(name := self.temporary())} = insertvalue {shape} {built}, i64 {arg}, {n}"
                )
                built = name
            return f"ret {shape} {built}"
        labels = [f"label %L{target.number}" for target in block.successors]
        if isinstance(end, Branch):
            self.lines.append(f"{(bit := self.temporary())} = icmp ne i64 {args[0]}, 0")
            return f"br i1 {bit}, {', '.join(labels)}{WEIGHTS[end.likely]}"
        cases = " ".join(f"i64 {n}, {label}" for n, label in enumerate(labels[:-1]))
        return f"switch i64 {args[0]}, {labels[-1]} [{cases}]" if cases else f"br {labels[0]}"

    def source(self, phi: Phi, block: Block, slot: Slot) -> str:
        value = f"%{phi.result}.from{block.number}" if slot in self.mutable else self.read(slot)
        return f"[{value}, %L{block.number}]"

    def function(self, function: Function) -> None:
        self.mutable, shape = function.mutable, f"[{1 + function.returns} x i64]"
        names = list(map(self.name_for, function.parameters))
        listed = ", ".join([CONTEXT, *(f"i64 {name}" for name in names)])
        # The entry stays apart from `@main`, or LLVM would optimise it twice.
        linkage, apart = (
            ("", "noinline") if function is self.module.functions[-1] else ("internal", "")
        )
        self.lines.append(
            f"define {linkage} {shape} @{function.name}({listed}) {apart} nounwind {{"
        )
        self.lines += [f"%{register}.at.home = alloca i64" for register in self.mutable]
        self.keep(function.parameters, names)
        self.lines.append(f"br label %L{function.blocks[0].number}")
        for block in function.blocks:
            self.lines.append(f"L{block.number}:")
            names = [self.name_for(phi.result) for phi in block.phis]
            for phi, name in zip(block.phis, names, strict=True):
                sources = (self.source(phi, *pair) for pair in phi.sources.items())
                self.lines.append(f"{name} = phi i64 {', '.join(sources)}")
            self.keep(tuple(phi.result for phi in block.phis), names)
            for one in block.code:
                self.instruction(one)
            for phi in (phi for target in block.successors for phi in target.phis):
                if (slot := phi.sources[block]) in self.mutable:
                    self.lines.append(
                        f"%{phi.result}.from{block.number} = load i64, ptr %{slot}.at.home"
                    )
            self.lines.append(self.end(block, shape))
        self.lines.append("}")


def _main(module: Module) -> Iterator[str]:
    """`@main(frame, arguments, host)`. A program that suspends keeps its state in the frame."""
    entry, state = module.functions[-1], f"[{module.state_size} x i64]"
    yield "define i64 @main(ptr %frame, ptr %args, ptr %host) nounwind {"
    if module.suspends:
        yield f"%state = getelementptr i64, ptr %frame, i64 {module.constants['first top']}"
        yield f"%flag = getelementptr i64, ptr %state, i64 {RESUMING}\n%goes_on = load i64, ptr %flag"
        yield f"%is_new = xor i64 %goes_on, 1\n%bytes = mul i64 %is_new, {8 * module.state_size}"
        yield "call void @llvm.memset.p0.i64(ptr %state, i8 0, i64 %bytes, i1 false)"
    else:
        yield f"%state = alloca {state}\nstore {state} zeroinitializer, ptr %state"
    for n in range(len(entry.parameters)):
        yield f"%at{n} = getelementptr i64, ptr %args, i64 {n}\n%a{n} = load i64, ptr %at{n}"
    listed = ", ".join([PASSED_ON, *(f"i64 %a{n}" for n in range(len(entry.parameters)))])
    yield f"%found = call [1 x i64] @{entry.name}({listed})"
    yield "%status = extractvalue [1 x i64] %found, 0\nret i64 %status\n}"


def _metadata(regions: dict[tuple[str, int], int]) -> Iterator[str]:
    yield '!0 = !{!"branch_weights", i32 1, i32 2000}\n!1 = !{}\n!2 = !{!"frame"}'
    yield '!3 = !{!"branch_weights", i32 2000, i32 1}\n!4 = !{!"arena", !2, i64 0}\n!5 = !{!4, !4, i64 0}'
    for (region, _), number in regions.items():
        parent = 4 if region.startswith(("header", "item", "field", "shape")) else 2
        yield f'!{number + 1} = !{{!"t{number}", !{parent}, i64 0}}'
        yield f"!{number} = !{{!{number + 1}, !{number + 1}, i64 0}}"


def llvm_text(module: Module) -> str:
    writer = _Writer(module)
    for function in module.functions:
        writer.function(function)
    return "\n".join([RUNTIME, *writer.lines, *_main(module), *_metadata(writer.regions)])

"""From LLVM's text to code that runs. The cache is keyed by that text, so it is never stale."""

import os
import threading
from functools import cache, partial
from typing import Any

from cardlab.sims.cache import cached
from cardlab.sims.compiler.runtime.host import Entry

_lock = threading.Lock()


@cache
def _processor() -> tuple[str, str]:
    """Numba's variable chooses another processor for this code too."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.set_option("", "-bonus-inst-threshold=0")  # two checks that never fail are best left apart
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return name, ""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _machine() -> Any:
    import llvmlite.binding as llvm

    name, features = _processor()
    return llvm.Target.from_default_triple().create_target_machine(name, features, opt=2, jit=True)


def optimised(text: str) -> bytes:
    import llvmlite.binding as llvm

    machine, module = _machine(), llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_unrolling = options.loop_vectorization = options.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def target() -> tuple[str, ...]:
    """All that machine code depends on, beside its text."""
    import llvmlite.binding

    return llvmlite.binding.get_default_triple(), *_processor(), llvmlite.__version__


def object_code(text: str) -> bytes:
    return cached("games", (text, target()), partial(optimised, text))


def load(code: bytes) -> Any:
    """`@main`, which runs without the GIL."""
    import llvmlite.binding as llvm

    with _lock:
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        engine.finalize_object()
        entry: Any = Entry(engine.get_function_address("main"))
    entry.engine = engine  # the code lives as long as this does
    return entry

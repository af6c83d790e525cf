"""Ordinary Python to machine code. It knows nothing of cards.

Compiled code does exactly what Python does, or else fails; the caller then lets Python do the work.

    frontend/   syntax to typed IR, in rounds until the types stand still
    ir/         its types, instructions, printer and passes
    llvm/       IR to LLVM's text, and that to machine code
    runtime/    Python's side of a running program
    stdlib/     lists, dicts, `sorted` and the rest, in the Python that this compiles
    records     memory with one layout in Python and in compiled code
    hash_table  the table that such code keeps its keys in
    stack_maps  the key by which a suspended program's state is known again
    program     takes a function through these stages
"""

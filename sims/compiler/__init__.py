"""Ordinary Python to machine code: syntax tree, types, LLVM. It knows nothing of cards.

Compiled code does exactly what Python does, or else fails; the caller then lets Python do the work.

    syntax       a function's tree, with fewer constructs, and which variables are live where
    types        what a value can be, and how two types join
    emit         LLVM's text
    flow → memory → constants → operators → bodies → routines → calls → expressions → statements
                 one class each, which builds on the one before
    intrinsics   built-in functions that depend on types
    footings     the primitives of the library
    library/     lists, dicts, `sorted` and the rest, in the Python that this compiles
    program      passes until the types stand still, and running the result
"""

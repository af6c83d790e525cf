"""Python's containers and built-in functions, written in the Python that the compiler takes.

None of this is ever run by Python. `raise` fails the compiled code, and its message is not read,
unless the function is marked `raises_as_python`.
Whole numbers wrap round here, so a user's numbers are added with `operator.add`.
"""

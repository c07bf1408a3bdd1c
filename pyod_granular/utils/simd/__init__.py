"""Instructions that numba does not find by itself, for use in kernels. No index is checked.

LLVM fits each vector to whatever registers the processor has. No other package writes LLVM code.
"""

from resine.dsp.jit import kernel


def from_python(subroutine):
    """A subroutine as a kernel, which a test can call."""
    return kernel(subroutine.py_func)

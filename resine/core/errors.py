"""The errors that Resine raises on purpose. Each message is one line that names the cause."""


class ResineError(Exception):
    """Base class of every error that Resine raises for bad input."""


class AudioError(ResineError):
    """Audio that cannot be read, written or used."""


class ModelError(ResineError):
    """A model that is missing, damaged or made for another version."""


class OptionError(ResineError, ValueError):
    """An option outside its range, or options that contradict each other."""


def lacking(work: str, package: str | None, install: str = ".") -> str:
    """The message for a package that a light install leaves out."""
    cure = f"in Resine's clone, run: pip install {install}"
    return f"{work} needs {package}, which is not installed; {cure}"

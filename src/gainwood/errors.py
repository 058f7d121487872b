"""The errors and warnings that gainwood raises about its input."""


class GainwoodError(ValueError):
    """The data, a setting or a model file cannot be used. The message is one line and names the cause."""


class GainwoodWarning(UserWarning):
    """The fit went ahead, but probably not as the user meant it to."""

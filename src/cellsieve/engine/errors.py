"""The one error that users are meant to read."""


class InputError(ValueError):
    """An image, file or setting cannot be used; the message names the cause and the remedy."""


class InputWarning(UserWarning):
    """Part of the input was left out, or may not mean what the user thinks; the rest is used."""

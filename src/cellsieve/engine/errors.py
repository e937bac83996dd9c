"""The one error that users are meant to read."""


class InputError(ValueError):
    """An image, file or setting cannot be used; the message names the cause and the remedy."""


class InputWarning(UserWarning):
    """Part of the input was left out, or may not mean what the user thinks; the rest is used."""


def is_out_of_memory(error: BaseException) -> bool:
    """Tell whether `error` means that. OpenCV says so only in the text of its own error."""
    in_words = "Insufficient memory" in str(error) or "bad_alloc" in str(error)
    return isinstance(error, MemoryError) or in_words

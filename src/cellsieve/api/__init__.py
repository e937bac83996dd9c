"""The Python functions that mirror the commands, on arrays or paths."""

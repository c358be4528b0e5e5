"""The one exception that is meant for users' eyes."""


class UserError(Exception):
    """A mistake in the input or the setting. The message names the file, row or option, and the cure."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)

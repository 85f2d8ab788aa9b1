"""The one error that users are meant to see."""


class InputError(ValueError):
    """A fault in the user's config or data.

    Its message names the file or key, the cause and the fix. It is shown without a traceback.
    """

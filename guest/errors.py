"""The one error that the package raises."""


class GuestError(Exception):
    """A command in the guest failed, or something that was waited for did not happen."""

"""Builds the environment in which pairbench starts git."""

from collections.abc import Mapping, Sequence

# The variables that tie git to one repository. A git hook or `git rebase --exec` sets them, and
# pairbench's commands would then change the user's own index.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)
# The variables that would change what pairbench's commands mean. Editors set the pathspec ones.
_COMMAND_VARIABLES = (
    "GIT_CONFIG",
    "GIT_DEFAULT_HASH",
    "GIT_LFS_SKIP_SMUDGE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
)
ACCESS_KEYS = r"^(http\.|credential\.|url\.|core\.sshcommand$)"
"""A pattern for the git settings with which a repository reaches its servers."""


def listed_settings(listing: str) -> list[tuple[str, str]]:
    """Returns the keys and values in the output of `git config -z --get-regexp`."""
    items = (item.partition("\n") for item in listing.split("\0")[:-1])
    return [(key, value if separator else "true") for key, separator, value in items]


def outside_repository(environment: Mapping[str, str]) -> dict[str, str]:
    """Returns the environment without the variables that tie git to one repository."""
    return {key: value for key, value in environment.items() if key not in _REPOSITORY_VARIABLES}


def git_environment(
    users: Mapping[str, str], settings: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """Returns the user's environment, made safe for pairbench's git commands, with these settings.

    Settings go in the environment and not among the arguments, since they can hold credentials.
    """
    environment = outside_repository(users)
    for name in _COMMAND_VARIABLES:
        environment.pop(name, None)
    # Even `git status` rewrites the index, unless it is told not to.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    # Beside index.skipHash, which feature.manyFiles sets, a split index reads back as empty.
    settings = [*settings, ("core.fsmonitor", ""), ("core.splitIndex", "false")]
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    environment["GIT_CONFIG_COUNT"] = str(first + len(settings))
    return environment

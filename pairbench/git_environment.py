"""The environment in which pairbench starts git."""

from collections.abc import Mapping, Sequence

# A hook or `git rebase --exec` sets these. They would turn commands on the user's own index.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
)


def outside_repository(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment, less what ties git to one repository."""
    return {key: value for key, value in environment.items() if key not in _REPOSITORY_VARIABLES}


def git_environment(
    users: Mapping[str, str], settings: Sequence[tuple[str, str]]
) -> dict[str, str]:
    """Settings go here and not among the arguments, since they can hold credentials."""
    environment = outside_repository(users)
    environment.pop("GIT_LFS_SKIP_SMUDGE", None)
    # Even `git status` rewrites the index, unless it is told not to.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    settings = [*settings, ("core.fsmonitor", "")]
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    for number, (key, value) in enumerate(settings, first):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    environment["GIT_CONFIG_COUNT"] = str(first + len(settings))
    return environment

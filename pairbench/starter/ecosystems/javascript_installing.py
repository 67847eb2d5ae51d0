"""Works out the command that installs a project's dependencies in a checkout, and builds it."""

import os
import posixpath
import shlex
import shutil
from dataclasses import dataclass
from typing import Literal

from pairbench.starter.ecosystems.javascript_packages import Package, members
from pairbench.starter.ecosystems.project import Project

_Manager = Literal["npm", "pnpm", "yarn", "berry"]
_LOCK_FILES = {
    "pnpm": ("pnpm-lock.yaml",),
    "yarn": ("yarn.lock",),
    "npm": ("npm-shrinkwrap.json", "package-lock.json"),
}
_INSTALL = {
    "npm": ("npm install", "npm ci"),
    "pnpm": ("pnpm install --no-frozen-lockfile", "pnpm install --frozen-lockfile"),
    "yarn": ("yarn install", "yarn install --frozen-lockfile"),
    "berry": ("yarn install --no-immutable", "yarn install --immutable"),
}
"""Each manager's command without a lock file, and with one. "berry" is Yarn 2 or later."""
_BUILD_ALL = {
    "pnpm": "pnpm --recursive run build",
    "berry": "yarn workspaces foreach --all --topological-dev run build",
}
# A build script may call the manager by name, so `corepack pnpm` would not do.
_COREPACK = (
    "mkdir -p .corepack",
    "corepack enable --install-directory .corepack",
    'PATH="$PWD/.corepack:$PATH"',
)


@dataclass(frozen=True)
class Installation:
    """Where, and by which package manager, a project's dependencies are installed."""

    project: Project
    top: Project
    """The project itself, or the outer one of whose workspaces it is a member."""
    manager: _Manager
    lock_file: str | None
    """Its name in `top`."""
    is_pinned: bool
    """Whether `packageManager` names the manager's version."""

    @classmethod
    def of(cls, project: Project) -> "Installation":
        """Returns what `packageManager` says, or else what the lock file shows."""
        top = _workspace_top(project)
        pinned, _, version = str(Package(top).manifest.get("packageManager")).partition("@")
        locked = (name for name, files in _LOCK_FILES.items() if top.present(*files))
        default = "pnpm" if top.present("pnpm-workspace.yaml") else "npm"
        name = pinned if pinned in _LOCK_FILES else next(locked, default)
        manager: _Manager = "pnpm" if name == "pnpm" else "npm"
        if name == "yarn":
            modern = top.present(".yarnrc.yml") or "\n__metadata:" in top.text("yarn.lock")
            is_berry = not version.startswith("1.") if pinned == name else modern
            manager = "berry" if is_berry else "yarn"
        lock_file = next(iter(top.present(*_LOCK_FILES[name])), None)
        return cls(project, top, manager, lock_file, pinned == name)

    @property
    def to_top(self) -> str:
        """The path from the project to `top`."""
        return os.path.relpath(self.top.root, self.project.root)

    def command(self) -> str:
        """Returns the shell command that installs and builds, from the project's folder."""
        steps = [f"cd {self.to_top}"] * (self.top is not self.project)
        if self.is_pinned and self.manager != "npm" and shutil.which("corepack"):
            steps += _COREPACK
        if self.manager == "berry":
            # Plain `node` cannot load from Plug'n'Play's archives, which the sides would share.
            steps.append("export YARN_NODE_LINKER=node-modules")
        install = _INSTALL[self.manager][bool(self.lock_file)]
        return " && ".join([*steps, install, *self.build_steps()])

    def build_steps(self) -> list[str]:
        """Returns the commands that build, from `top`: none if the sources run as they are."""
        program = "yarn" if self.manager == "berry" else self.manager
        package = Package(self.top)
        for script in ("build", "compile"):
            if script in package.table("scripts"):
                return [f"{program} run {script}"]
        if built := [one for one in members(self.top) if "build" in one.table("scripts")]:
            if self.manager in _BUILD_ALL:
                return [_BUILD_ALL[self.manager]]
            # npm and Yarn 1 would not build a member's dependencies before it.
            folders = (shlex.quote(member.folder) for member in _in_order(built))
            return [f"(cd {folder} && {program} run build)" for folder in folders]
        entries = filter(None, (package.main_module(), *package.programs()))
        unbuilt = not all(map(self.top.present, entries))
        compiles = package.depends_on("typescript") and self.top.present("tsconfig.json")
        # Installing runs `prepare`.
        prepares = "prepare" in package.table("scripts")
        return ["node_modules/.bin/tsc"] if unbuilt and compiles and not prepares else []

    def tool(self, name: str, package: Package) -> str | None:
        """Returns the path of an installed package's program, if `package` can use it."""
        program = f"node_modules/.bin/{name}"
        # Only pnpm keeps a member's dependencies out of the top folder.
        if package.depends_on(name) and self.manager == "pnpm":
            return package.path(program)
        if package.depends_on(name) or Package(self.top).depends_on(name):
            return posixpath.normpath(f"{self.to_top}/{program}")
        return None


def _workspace_top(project: Project) -> Project:
    outer = project.outer
    while outer:
        if any(outer.root / member.folder == project.root for member in members(outer)):
            return outer
        outer = outer.outer
    return project


def _in_order(packages: list[Package]) -> list[Package]:
    """Returns the packages, each after those that it depends on. A circle is broken anywhere."""
    waiting, ordered = list(packages), list[Package]()
    while waiting:
        names = [str(package.manifest.get("name")) for package in waiting]
        ready = (package for package in waiting if not any(map(package.depends_on, names)))
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered

"""Describes what pairbench offers its users, and finds what it has lost since a release.

A description maps each owner (a function, a model, a suite's table, a workflow's inputs) to its
members. Each member has facts: `required`, `default`, `position`, `type` or `choices`.

The files in `0.1.0/` were made by that release, commit 4e5f198, and are never edited.
"""

import inspect
import json
import typing
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import pydantic

RELEASE = Path(__file__).with_name("0.1.0")

Facts = dict[str, Any]
Members = dict[str, Facts]
Description = dict[str, Members]


def released(name: str) -> Any:
    """Returns one stored part of the release's interface."""
    return json.loads((RELEASE / f"{name}.json").read_bytes())


def losses(old: Description, new: Description) -> Iterator[str]:
    """Yields each difference that could break a user of `old`. Optional additions are fine."""
    for owner, members in old.items():
        if owner not in new:
            yield f"{owner} is gone"
            continue
        for name in members.keys() - new[owner].keys():
            yield f"{owner}: {name} is gone"
        for name, facts in new[owner].items():
            before = members.get(name, {})
            if facts.get("required") and not before.get("required"):
                yield f"{owner}: {name} has become required"
            for fact in before.keys() & {"default", "position", "type"}:
                if facts.get(fact) != before[fact]:
                    yield f"{owner}: the {fact} of {name} was {before[fact]!r}"
            for choice in before.get("choices", ()):
                if choice not in facts.get("choices", [choice]):
                    yield f"{owner}: {name} refuses {choice!r}"


def describe_module(module: ModuleType) -> Description:
    """Describes a module's public functions and classes, and the models in their fields."""
    names = getattr(module, "__all__", None) or [
        name
        for name, value in vars(module).items()
        if name[0] != "_" and getattr(value, "__module__", None) == module.__name__
    ]
    description: Description = {module.__name__: {name: {} for name in names}}
    for name in names:
        value = getattr(module, name)
        if inspect.isclass(value):
            _add_class(value, description)
        else:
            description[name] = _parameters(value)
    return description


def _add_class(cls: type, description: Description) -> None:
    if cls.__name__ in description:
        return
    name = cls.__name__.partition("[")[0]  # pydantic adds a generic model's arguments to its name.
    members = description[name] = {}
    if typing.is_typeddict(cls):
        required = vars(cls)["__required_keys__"]
        for key, hint in typing.get_type_hints(cls).items():
            members[key] = _facts(required=key in required, choices=_choices(hint))
        return
    if issubclass(cls, pydantic.BaseModel):
        for key, field in cls.model_fields.items():
            members[key] = {}
            for model in _models_in(field.annotation):
                _add_class(model, description)
    for base in cls.__mro__:
        if issubclass(base, Exception):
            members[f"except {base.__name__}"] = {}
        for key, value in vars(base).items() if base.__module__.startswith("pairbench") else ():
            if isinstance(value, property) and key[0] != "_":
                members[key] = {"type": "property"}
            elif inspect.isfunction(value) and (key[0] != "_" or key == "__init__"):
                description[f"{name}.{key}"] = _parameters(value)


def _models_in(hint: Any) -> Iterator[type]:
    if inspect.isclass(hint) and issubclass(hint, pydantic.BaseModel):
        yield hint
    for part in typing.get_args(hint):
        yield from _models_in(part)


def _parameters(function: Callable[..., Any]) -> Members:
    members: Members = {}
    for position, one in enumerate(inspect.signature(function, eval_str=True).parameters.values()):
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            members["*" if one.kind == one.VAR_POSITIONAL else "**"] = {}
            continue
        facts = _facts(required=one.default is one.empty, choices=_choices(one.annotation))
        if one.default is not one.empty:
            facts["default"] = repr(one.default)
        if one.kind != one.KEYWORD_ONLY:
            facts["position"] = position
        members[str(position) if one.kind == one.POSITIONAL_ONLY else one.name] = facts
    return members


def _choices(hint: Any) -> list[Any]:
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [choice for part in typing.get_args(hint) for choice in _choices(part)]


def _facts(**facts: Any) -> Facts:
    """Returns the facts that are neither false nor empty."""
    return {name: value for name, value in facts.items() if value}


def describe_suite(schema: Mapping[str, Any]) -> Description:
    """Describes the keys of each table in the suite's JSON Schema."""
    return {
        name: {
            key: _facts(
                required=key in table.get("required", ()),
                choices=[c for one in field.get("anyOf", [field]) for c in one.get("enum", ())],
            )
            for key, field in table["properties"].items()
        }
        for name, table in {"Suite": schema, **schema["$defs"]}.items()
        if "properties" in table
    }


def describe_workflow(name: str, workflow: Mapping[Any, Any]) -> Description:
    """Describes the inputs, secrets and outputs of a reusable workflow."""
    call = workflow[True]["workflow_call"]  # YAML 1.1 reads the key `on` as true.
    return {
        f"{name} {part}": {
            key: {fact: one[fact] for fact in ("required", "type", "default") if fact in one}
            for key, one in call.get(part, {}).items()
        }
        for part in ("inputs", "secrets", "outputs")
    }


def describe_starlark(root: Path) -> Description:
    """Describes the arguments of the public macros and rules."""
    description = {}
    for file in ("//tools:defs.bzl", "//tools:workspace.bzl"):
        for name, value in _evaluate(root, root, file).items():
            if name.startswith("pairbench_"):
                members = _parameters(value) if callable(value) else value
                description[f"{file} {name}"] = members
    keys = _evaluate(root, root, "//tools/rules:workload.bzl")["_KEYS"]
    description["pairbench_workload **"] = {key: {"choices": types} for key, types in keys.items()}
    return description


def _evaluate(root: Path, folder: Path, label: str) -> dict[str, Any]:
    """Runs a .bzl file as Python, and returns its globals. A rule becomes its attributes."""
    package, _, file = label.partition(":")
    path = (root / package.removeprefix("//") if package else folder) / file

    def load(other: str, *names: str, **aliases: str) -> None:
        for alias, name in {**dict(zip(names, names, strict=True)), **aliases}.items():
            public = name.startswith("pairbench_")
            scope[alias] = _evaluate(root, path.parent, other)[name] if public else None

    def attribute(kind: str) -> Callable[..., Facts]:
        return lambda mandatory=False, values=(), default=None, **_: _facts(
            type=kind, required=mandatory, choices=values, default=default
        )

    kinds = ("bool", "int", "label", "label_list", "string", "string_list")
    scope: dict[str, Any] = {
        "load": load,
        "attr": SimpleNamespace(**{kind: attribute(kind) for kind in kinds}),
        "rule": lambda attrs, **_: attrs,
        "provider": lambda *_, **__: None,
        "visibility": lambda _: None,
    }
    exec(path.read_text(encoding="utf-8"), scope)
    return scope

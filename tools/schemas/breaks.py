"""Finds the changes to a JSON Schema that would keep an older file from opening."""

from collections.abc import Iterator, Mapping
from typing import Any

Schema = Mapping[str, Any]

_ANNOTATIONS = {"$schema", "title", "description", "discriminator"}
_LOWER_BOUNDS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_UPPER_BOUNDS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}
_NAMED = ("properties", "patternProperties", "$defs")
_INNER = ("items", "additionalProperties", "propertyNames")
_UNIONS = ("anyOf", "oneOf")
_COMPARED_APART = {*_NAMED, *_INNER, "prefixItems", "required", "const", "enum", "default"}


def without_annotations(schema: Any) -> Any:
    """Returns the schema without the keywords that are only for people, such as descriptions."""
    if isinstance(schema, list):
        return [without_annotations(one) for one in schema]
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key not in _ANNOTATIONS}
    for key, value in kept.items():
        if key in _NAMED:
            kept[key] = {name: without_annotations(inner) for name, inner in value.items()}
        elif key in (*_INNER, *_UNIONS, "prefixItems"):
            kept[key] = without_annotations(value)
    return kept


def breaks(old: Schema, new: Schema) -> list[str]:
    """Returns each lost field or branch, and each tighter constraint. A new keyword is tighter."""
    old, new = without_annotations(old), without_annotations(new)
    return list(_Comparison(old, new).breaks(old, new, "$"))


class _Comparison:
    """A walk through two schemas side by side, which follows their references."""

    def __init__(self, old: Schema, new: Schema) -> None:
        self._roots = old, new
        self._open: set[tuple[str, str]] = set()

    def breaks(self, old: Any, new: Any, place: str) -> Iterator[str]:
        if new is True or old is False:
            return
        if new is False:
            yield f"{place}: no longer allowed"
            return
        old = {} if old is True else old
        if old.get("default", new.get("default")) != new.get("default"):
            yield f"{place}: the default changed"
        references = old.get("$ref"), new.get("$ref")
        if all(references) and references in self._open:  # A type that holds itself.
            return
        self._open.add(references)
        before, after = (
            _branches(s, root) for s, root in zip((old, new), self._roots, strict=True)
        )
        for branch in before:
            attempts = [list(self._branch_breaks(branch, other, place)) for other in after]
            if all(attempts):
                lost = f"{place}: a branch was lost or narrowed"
                yield from [lost, *min(attempts, key=len)] if len(before) > 1 else attempts[0]
        self._open.discard(references)

    def _branch_breaks(self, old: Schema, new: Schema, place: str) -> Iterator[str]:
        for key in sorted(new.keys() - _COMPARED_APART):
            if not _is_as_wide(key, old.get(key), new[key]):
                yield f"{place}: {key} is tighter"
        before, after = _allowed_values(old), _allowed_values(new)
        if after is not None and (before is None or any(value not in after for value in before)):
            yield f"{place}: a value was lost"
        for name in sorted(set(new.get("required", ())) - set(old.get("required", ()))):
            yield f"{place}.{name}: newly required"
        for key in ("properties", "patternProperties"):
            for name, inner in old.get(key, {}).items():
                wider = [n for n in new.get(key, {}) if n == name or _adds_alternatives(name, n)]
                if wider:
                    yield from self.breaks(inner, new[key][wider[0]], f"{place}.{name}")
                else:
                    yield f"{place}.{name}: the field was lost"
        for key in _INNER:
            yield from self.breaks(old.get(key, True), new.get(key, True), f"{place}[{key}]")
        earlier = old.get("prefixItems", [])
        for index, inner in enumerate(new.get("prefixItems", ())):
            yield from self.breaks(
                earlier[index] if earlier[index:] else True, inner, f"{place}[{index}]"
            )


def _branches(schema: Schema, root: Schema) -> list[Schema]:
    """Returns a schema's alternatives, with its unions flattened and references resolved."""
    own = {key: value for key, value in schema.items() if key not in (*_UNIONS, "$ref")}
    if "$ref" in schema:
        return _branches({**root["$defs"][schema["$ref"].rpartition("/")[2]], **own}, root)
    union = schema.get("anyOf") or schema.get("oneOf")
    return [one for inner in union for one in _branches({**inner, **own}, root)] if union else [own]


def _allowed_values(schema: Schema) -> list[Any] | None:
    return [schema["const"]] if "const" in schema else schema.get("enum")


def _adds_alternatives(old: str, new: str) -> bool:
    return new.startswith(f"{old}|")


def _is_as_wide(key: str, old: Any, new: Any) -> bool:
    if key == "pattern" and old is not None and _adds_alternatives(old, new):
        return True
    if old is not None and key in _LOWER_BOUNDS | _UPPER_BOUNDS:
        return bool(new <= old if key in _LOWER_BOUNDS else new >= old)
    return bool(old == new) or (key, old, new) == ("type", "integer", "number")

"""Prints src/netproof/_types.py, which is made from the JSON Schemas of the summary and the verdict."""

import json
import keyword
from graphlib import TopologicalSorter
from pathlib import Path
from re import findall
from typing import Any

CONFIG = Path(__file__).parents[2] / "config"
HEADER = '''"""The types of a summary and a verdict. `make python-types` writes this file from their JSON Schemas."""

from typing import Any, Literal, NotRequired, TypedDict
'''
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}


def annotation(schema: Any) -> str:
    match schema:
        case True:
            return "Any"
        case {"$ref": reference}:
            return str(reference).removeprefix("#/$defs/")
        case {"anyOf": choices}:
            return " | ".join(map(annotation, choices))
        case {"type": list(kinds)}:
            return " | ".join(annotation({**schema, "type": kind}) for kind in kinds)
        case {"type": "array"}:
            return f"list[{annotation(schema['items'])}]"
        case {"type": "object"}:
            return f"dict[str, {annotation(schema['additionalProperties'])}]"
    return SCALARS[schema["type"]]


def definition(name: str, schema: Any) -> str:
    if "oneOf" in schema:
        values = "".join(f'    "{choice["const"]}",\n' for choice in schema["oneOf"])
        return f"{name} = Literal[\n{values}]\n"
    keys = {
        key: annotation(value) if key in schema.get("required", []) else f"NotRequired[{annotation(value)}]"
        for key, value in schema["properties"].items()
    }
    if any(map(keyword.iskeyword, keys)):
        entries = "".join(f'        "{key}": {kind},\n' for key, kind in keys.items())
        return f'{name} = TypedDict(\n    "{name}",\n    {{\n{entries}    }},\n)\n'
    return f"class {name}(TypedDict):\n" + "".join(f"    {key}: {kind}\n" for key, kind in keys.items())


def module() -> str:
    schemas: dict[str, Any] = {}
    for name in ("summary", "verdict"):
        root = json.loads((CONFIG / f"{name}.schema.json").read_bytes())
        schemas |= {**root.pop("$defs"), root["title"]: root}
    uses = {name: findall(r'"#/\$defs/(\w+)"', json.dumps(schema)) for name, schema in schemas.items()}
    definitions = (definition(name, schemas[name]) for name in TopologicalSorter(uses).static_order())
    return HEADER + "\n" + "\n\n".join(definitions)


if __name__ == "__main__":
    print(module(), end="")

"""GitHub's own description of its REST API, as a judge of requests and replies."""

import functools
import json
import re

import jsonschema

from harness import SOURCE

DESCRIPTION = SOURCE / "tests/tools/node_modules/@octokit/openapi/generated/api.github.com.json"
BLANKS = {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


def allow_null(node):
    """OpenAPI 3.0's `nullable`, in JSON Schema's words."""
    if node.get("nullable") is True:
        return {"anyOf": [{"type": "null"}, {**node, "nullable": False}], "or_null": True}
    return node


@functools.cache
def description():
    return json.loads(DESCRIPTION.read_text(), object_hook=allow_null)


def resolve(node):
    while "$ref" in node:
        node = functools.reduce(dict.get, node["$ref"].split("/")[1:], description())
    return node


def validate(value, schema):
    whole = {**schema, "components": description()["components"]}
    jsonschema.Draft4Validator(whole).validate(value)


def complete(value, schema):
    """`value`, with a blank for each required field that it leaves out."""
    schema = resolve(schema)
    if value is None and schema.get("or_null"):
        return None
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        for choice in choices[:-1]:
            if isinstance(value, dict) and set(value) <= set(resolve(choice).get("properties", [])):
                return complete(value, choice)
        return complete(value, choices[-1])
    if "allOf" in schema:
        return complete(value, schema["allOf"][0])
    if value is None:
        value = schema["enum"][0] if "enum" in schema else BLANKS[schema.get("type", "object")]
    if isinstance(value, list):
        return [complete(item, schema["items"]) for item in value]
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        assert not fields or set(value) <= set(fields), f"no such field: {set(value) - set(fields)}"
        names = {*value, *schema.get("required", [])}
        return {name: complete(value.get(name), fields[name]) for name in sorted(names)}
    return value


class Operation:
    """Raises unless GitHub has this method on this path."""

    def __init__(self, method, path):
        for template, methods in description()["paths"].items():
            pattern = re.sub(r"\{[^}]+}", "([^/]+)", template)
            if method.lower() in methods and (match := re.fullmatch(pattern, path)):
                self.spec = methods[method.lower()]
                self.id = self.spec["operationId"]
                self.arguments = match.groups()[2:]  # after the owner and the repository
                return
        raise AssertionError(f"GitHub has no {method} {path}")

    def check_request(self, query, body):
        parameters = {p["name"]: p for p in map(resolve, self.spec.get("parameters", []))}
        for name, text in query.items():
            assert parameters[name]["in"] == "query"
            schema = parameters[name]["schema"]
            validate(int(text) if resolve(schema).get("type") == "integer" else text, schema)
        if body is not None:
            schema = self.spec["requestBody"]["content"]["application/json"]["schema"]
            validate(body, schema)
            assert set(body) <= set(resolve(schema)["properties"])

    def reply(self, status, value):
        """The whole body of a valid reply."""
        response = resolve(self.spec["responses"][str(status)])
        if value is None:
            return None
        schema = response["content"]["application/json"]["schema"]
        body = complete(value, schema)
        validate(body, schema)
        return body

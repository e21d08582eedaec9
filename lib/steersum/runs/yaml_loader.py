"""YAML parsing that leaves ambiguous scalars as strings and rejects duplicate keys."""

from typing import Any

import yaml

from steersum.reports.parameters import parse_scalar


class _StrictLoader(yaml.SafeLoader):
    """A SafeLoader without YAML 1.1's implicit types, under which 007 is 7 and `no` is false."""

    yaml_implicit_resolvers = {"<": yaml.SafeLoader.yaml_implicit_resolvers["<"]}  # the merge key, <<

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen_keys = []
        for key, _ in node.value:
            if key.value in seen_keys:
                raise yaml.MarkedYAMLError(
                    problem=f"duplicate key {key.value!r}", problem_mark=key.start_mark
                )
            seen_keys.append(key.value)
        return node


def _convert_scalar(loader: _StrictLoader, node: yaml.ScalarNode) -> Any:
    is_quoted = bool(node.style)
    return node.value if is_quoted else parse_scalar(node.value)


_StrictLoader.add_constructor("tag:yaml.org,2002:str", _convert_scalar)


def parse_yaml(text: str | bytes, source: object) -> Any:
    """Parse `text`. A syntax error raises a ValueError that names `source` and the line."""
    try:
        return yaml.load(text, _StrictLoader)
    except yaml.MarkedYAMLError as error:
        line_number = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"{source}, line {line_number}: {error.problem}.") from None
    except yaml.YAMLError:
        raise ValueError(f"{source} is not a YAML file.") from None

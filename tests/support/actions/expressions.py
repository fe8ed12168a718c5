"""GitHub's expression language, as far as the workflows use it."""

import json
import math
import operator
import re

EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
TOKEN = re.compile(r"'(?:[^']|'')*'|\d+|[A-Za-z_][\w-]*|[=!<>]=|&&|\|\||\S")
STATUS_FUNCTION = re.compile(r"\b(success|cancelled)\(")
LITERALS = {"true": True, "false": False, "null": None}
COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def truthy(value):
    return isinstance(value, list | dict) or bool(value)


def as_text(value):
    assert not isinstance(value, list | dict), f"{value} would be read as 'Array' or 'Object'"
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def as_number(value):
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return math.nan


def compare(sign, left, right):
    both_text = isinstance(left, str) and isinstance(right, str)
    return COMPARISONS[sign](*map(str.lower if both_text else as_number, (left, right)))


def functions(status):
    return {
        "fromJSON": json.loads,
        "toJSON": lambda value: json.dumps(value, indent=2),
        "success": lambda: status == "success",
        "cancelled": lambda: False,
    }


class Evaluation:
    """Recursive descent. `live` is false in the operands that && and || pass over."""

    def __init__(self, text, contexts, status):
        self.tokens = TOKEN.findall(text)
        self.contexts, self.functions = contexts, functions(status)
        self.value = self.either(True)
        assert not self.tokens, f"cannot read {text!r}"

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None

    def either(self, live):
        value = self.both(live)
        while self.take("||"):
            other = self.both(live and not truthy(value))
            value = value if truthy(value) else other
        return value

    def both(self, live):
        value = self.comparison(live)
        while self.take("&&"):
            other = self.comparison(live and truthy(value))
            value = other if truthy(value) else value
        return value

    def comparison(self, live):
        value = self.member(live)
        sign = self.take(*COMPARISONS)
        return compare(sign, value, self.member(live)) if sign else value

    def member(self, live):
        if self.take("!"):
            return not truthy(self.member(live))
        value = self.atom(live)
        while self.take("."):
            name = self.tokens.pop(0)
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def atom(self, live):
        if self.take("("):
            [value] = self.arguments(live)
            return value
        token = self.tokens.pop(0)
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token.isdigit():
            return int(token)
        if self.take("("):
            arguments = self.arguments(live)
            return self.functions[token](*arguments) if live else None
        return LITERALS[token] if token in LITERALS else self.contexts[token]

    def arguments(self, live):
        values = []
        while not self.take(")"):
            values.append(self.either(live))
            self.take(",")
        return values


def expand(value, contexts):
    """Evaluates every ${{ }} in a piece of YAML. One that is a whole string keeps its type."""
    if isinstance(value, dict):
        return {key: expand(item, contexts) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item, contexts) for item in value]
    if not isinstance(value, str):
        return value
    if value.count("${{") == 1 and (whole := EMBEDDED.fullmatch(value)):
        return Evaluation(whole[1], contexts, None).value
    return EMBEDDED.sub(lambda match: as_text(Evaluation(match[1], contexts, None).value), value)


def expand_to_text(mapping, contexts):
    return {name: as_text(value) for name, value in expand(mapping or {}, contexts).items()}


def holds(condition, contexts, status):
    """An `if`. One that does not ask about the status holds only after success."""
    text = EMBEDDED.sub(r"\1", condition or "true")
    if not STATUS_FUNCTION.search(text):
        text = f"success() && ({text})"
    return truthy(Evaluation(text, contexts, status).value)

"""JSON whose numbers keep their digits, so that a test can tell 19.90 from 19.9."""

import json


class Number(float):
    """Compares as a float, and is written as the text that it was made from."""

    def __init__(self, text):
        self.text = text

    def __repr__(self):
        return self.text

    def __deepcopy__(self, _memo):
        return self


def loads(text):
    return json.loads(text, parse_float=Number)


def dumps(value):
    if isinstance(value, Number):
        return value.text
    if isinstance(value, dict):
        return "{" + ",".join(f"{dumps(key)}:{dumps(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps, value)) + "]"
    return json.dumps(value)

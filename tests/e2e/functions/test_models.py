"""Model topics are read here with fastavro, which shares no code with syncline."""

import io
import json
import re
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pytest

from harness.exact import Number
from harness.program import ROOT

MANUAL = (ROOT / "docs/models.md").read_text()
MEMBER = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
SHIPPED = {path.stem: json.loads(path.read_text()) for path in sorted((ROOT / "schemas/models").glob("*.avsc"))}

# For each type, a value as an API sends it and as fastavro reads it.
SAMPLES = {
    "string": ("Åse 😀", "Åse 😀"),
    "boolean": (False, False),
    "int": (-(2**31), -(2**31)),
    "long": (2**63 - 1, 2**63 - 1),
    "float": (1.5, 1.5),
    "double": (0.1, 0.1),
    "bytes": ("é", b"\xc3\xa9"),
    "decimal": (Number("-12345678901234567.89"), Decimal("-12345678901234567.89")),
    "date": ("1969-07-20", date(1969, 7, 20)),
    "time-micros": ("20:15:00.000001", time(20, 15, 0, 1)),
    "timestamp-millis": ("2025-06-30T20:15:00.25", datetime(2025, 6, 30, 20, 15, 0, 250_000, UTC)),
    "timestamp-micros": ("2025-06-30T20:15:00.000001-04:00", datetime(2025, 7, 1, 0, 15, 0, 1, UTC)),
    "uuid": (str(uuid.UUID(int=7)), uuid.UUID(int=7)),
    "country.iso2": ("NO", "NO"),
    "prices.rate": (21, Decimal(21)),
}


def sample(schema, side, named):
    """A value with every field filled, by the last branch of each union."""
    if isinstance(schema, list):
        return sample(schema[-1], side, named)
    if isinstance(schema, str):
        return sample(named[schema], side, named) if schema in named else SAMPLES[schema][side]
    if (kind := schema.get("logicalType") or schema.get("derived")) in SAMPLES:
        return SAMPLES[kind][side]
    match schema["type"]:
        case "record":
            named[schema["name"]] = schema
            return {field["name"]: sample(field, side, named) for field in schema["fields"]}
        case "array":
            return [sample(schema["items"], side, named)] * 2
        case "map":
            return {"any key": sample(schema["values"], side, named)}
    return sample(schema["type"], side, named)


def records_in(schema):
    if isinstance(schema, dict):
        yield from [schema] if schema.get("type") == "record" else []
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else []:
        yield from records_in(inner)


def use_model(workspace, model, target=None, **options):
    """A flow whose model is what a shop contact has under `data`. A dict is a schema of one's own."""
    if isinstance(model, dict):
        workspace.write("model.avsc", json.dumps(model))
        model = "./model.avsc"
    workspace.write("in.lua", "return function(source) return source.data end")
    workspace.write("out.lua", "return function(source) return { data = source } end")
    flow = workspace.flow(model=model, read={"mapping": "in.lua"}, write={"mapping": "out.lua"}, **options)
    if target is None:
        del flow["to"]


def messages(workspace):
    """The schema id and the body of each message on the model topic."""
    values = [message.value() for message in workspace.servers.messages(workspace.name, ".model.contacts")]
    assert all(value[0] == 0 for value in values)
    return [(int.from_bytes(value[1:5]), value[5:]) for value in values]


def decode(body, writer, reader=None):
    stream = io.BytesIO(body)
    record = fastavro.schemaless_reader(stream, writer, reader)
    assert stream.read() == b""
    return record


def test_the_shipped_models_are_documented_and_share_their_types():
    assert list(SHIPPED) == ["category", "company", "contact", "invoice", "order", "product"]
    first_seen = {}
    for schema in SHIPPED.values():
        for record in records_in(schema):
            assert record["doc"] and all(field["doc"] for field in record["fields"])
            outline = [(field["name"], field["doc"], field.get("derived")) for field in record["fields"]]
            assert first_seen.setdefault(record["name"], outline) == outline


@pytest.mark.parametrize("name", SHIPPED)
def test_another_program_reads_every_field_of_a_shipped_model(workspace, shop, name):
    use_model(workspace, name)
    shop.contacts.add(data=sample(SHIPPED[name], 0, {}))
    workspace.sync()
    [(_, body)] = messages(workspace)
    assert decode(body, SHIPPED[name]) == sample(SHIPPED[name], 1, {})


def test_another_program_reads_every_avro_type(workspace, shop):
    logical = {"date": "int", "time-micros": "long", "timestamp-millis": "long", "uuid": "string"}
    types = {name: name for name in ["float", "double", "bytes", "int"]}
    types |= {name: {"type": plain, "logicalType": name} for name, plain in logical.items()}
    types["decimal"] = {
        "type": "fixed",
        "name": "Money",
        "size": 12,
        "logicalType": "decimal",
        "precision": 24,
        "scale": 4,
    }
    fields = [{"name": name.replace("-", "_"), "type": kind} for name, kind in types.items()]
    flat = {"type": "record", "name": "Flat", "fields": fields}
    kinds = {"type": "enum", "name": "Kind", "symbols": ["leaf", "root"]}
    schema = {"type": "record", "name": "Tree", "namespace": "acme", "fields": [
        {"name": "flat", "type": ["null", flat], "default": None},
        {"name": "kind", "type": [kinds, "long"], "default": "leaf"},
        {"name": "children", "type": {"type": "array", "items": "acme.Tree"}, "default": []},
    ]}  # fmt: skip
    use_model(workspace, schema)
    shop.contacts.add(data={"flat": sample(flat, 0, {}), "kind": "root", "children": [{}, {"kind": 7}]})
    workspace.sync()
    [(_, body)] = messages(workspace)
    children = [{"flat": None, "kind": kind, "children": []} for kind in ("leaf", 7)]
    assert decode(body, schema) == {"flat": sample(flat, 1, {}), "kind": "root", "children": children}


def test_adding_a_field_leaves_old_messages_readable(workspace, shop):
    use_model(workspace, MEMBER)
    shop.contacts.add(data={"email": "jo@example.com", "name": "Jo van Dam"})
    workspace.sync()
    [(old_id, _)] = messages(workspace)

    newer = MEMBER | {"fields": [{"name": "points", "type": "long", "default": 0}, *MEMBER["fields"]]}
    use_model(workspace, newer)
    shop.contacts.add(data={"email": "al@example.com", "points": 5, "level": "gold"})
    workspace.sync()

    published = messages(workspace)
    assert len({schema_id for schema_id, _ in published}) == 2
    read = [decode(body, MEMBER if schema_id == old_id else newer, newer) for schema_id, body in published]
    assert {record.pop("email"): record for record in read} == {
        "jo@example.com": {"points": 0, "level": "basic", "name": "Jo van Dam", "surname": "van Dam"},
        "al@example.com": {"points": 5, "level": "gold", "name": None, "surname": None},
    }


def test_a_record_that_does_not_fit_is_held_with_the_fields_path(workspace, shop, crm):
    use_model(workspace, "order", crm)
    shop.contacts.add(data={"number": "1"})
    misfit = shop.contacts.add(data={"nummer": "2", "lines": [{"quantity": 1}, {"quantity": "two"}]})

    assert workspace.sync(status=1) == {"inserted": 1, "held": 1}
    reason = workspace.held()[str(misfit["id"])]["reason"]
    assert 'lines[2].quantity: "two" is not a decimal number' in reason
    assert 'nummer: the model has no such field; did you mean "number"?' in reason
    assert len(messages(workspace)) == 1

    shop.contacts.edit(misfit, data={"number": "2"})
    assert workspace.sync() == {"inserted": 1}


def test_a_target_gets_exact_values_and_derived_ones(workspace, shop, crm):
    use_model(workspace, "order", crm, settings={"tax_rate": 25})
    shop.contacts.add(data={"notes": None, "total": {"net": Number("8.40")}})
    workspace.sync()
    [written] = crm.contacts
    assert written["data"] == {"notes": None, "total": {"net": 8.4, "gross": 10.5, "tax": 2.1, "rate": 25}}
    assert repr(written["data"]["total"]["net"]) == "8.40"


def test_the_manuals_derived_fields(workspace, shop, crm):
    examples = [tuple(map(json.loads, row)) for row in re.findall(r"^\| `(\{.*\})` \| `(\{.*\})` \|$", MANUAL, re.M)]
    use_model(workspace, "order", crm)
    for number, (given, _) in enumerate(examples):
        shop.contacts.add(data=given | {"number": str(number)})
    assert workspace.sync() == {"inserted": 4}
    for written in crm.contacts:
        given, derived = examples[int(written["data"].pop("number"))]
        assert written["data"] == {field: parts | derived for field, parts in given.items()}


def test_check_refuses_a_target_that_the_model_lacks(workspace, shop):
    workspace.flow(model="contact", read=workspace.mapping({"source": "town", "target": "billing_address.cty"})).pop(
        "to"
    )
    assert 'did you mean "city"?' in workspace("check", status=2).stderr

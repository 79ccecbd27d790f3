import json
from pathlib import Path

import jsonschema
import pytest

from dalsegno.maps.file import decode_map, encode_map
from dalsegno.maps.schema import schema_text

PUBLISHED = Path(__file__).parents[2] / "docs" / "map.schema.json"


def test_the_published_schema_is_current():
    assert json.loads(PUBLISHED.read_bytes()) == json.loads(schema_text()), (
        "run: python -m dalsegno.maps.schema > docs/map.schema.json"
    )


def test_another_validator_accepts_our_maps_and_rejects_a_null(map_json):
    schema = json.loads(PUBLISHED.read_bytes())
    written = json.loads(encode_map(decode_map(json.dumps(map_json).encode(), "a")))
    jsonschema.validate(written, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(written | {"loops": None}, schema)

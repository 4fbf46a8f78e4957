"""The second checker agrees with the kernel on the certificates that certify really writes."""

import json
from pathlib import Path

import pytest
from forge import checked
from test_mutations import agree

import certify
from certify import methods

GALLERY = sorted((Path(__file__).parents[2] / "proofs").glob("*.json"))
VALUES = {"L": 1, "M": 2, "mu": "1/10", "lam": "1/5", "gamma": "1/2", "alpha": "1/2", "beta": "1/5", "theta": 1, "n": 2}


@pytest.mark.slow
@pytest.mark.parametrize("name", methods.NAMES)
def test_a_method_of_the_catalogue(name):
    builder = methods.Builder(name)
    required = [key for key in builder.parameters if key not in builder.defaults] or ["L", "gamma", "n"]
    document = json.loads(certify.prove(name, **{key: VALUES[key] for key in required}).certificate.text)
    assert "program" in document and agree(checked(document), document)


@pytest.mark.slow
@pytest.mark.parametrize("path", GALLERY, ids=lambda path: path.stem)
def test_a_certificate_of_the_gallery(path):
    document = json.loads(path.read_bytes())
    assert agree(checked(document), document)

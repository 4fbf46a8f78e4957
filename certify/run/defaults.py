"""Kept until sweeps call `Target.completed`."""

from collections.abc import Collection
from typing import Any

from .targets import target_of


def needed_by(claim: Any, target: Any, known: Collection[str]) -> dict[str, Any]:
    return target_of(target).own_values_for([claim], known)

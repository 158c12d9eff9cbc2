"""Puts `models/` inside the wheel. An editable install reads the checkout's folder instead of a stale copy."""

from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ShipModels(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            build_data["force_include"]["models"] = "lesionseg/models"

"""The example studies that ship with Matura."""

from pathlib import Path


def example_folders() -> dict[str, Path]:
    return {settings.parent.name: settings.parent for settings in Path(__file__).parent.glob("*/study.toml")}

"""The files of a lead model."""

import os
from pathlib import Path

from resine.core.lead_config import LeadConfig
from resine.pretrained.folder import SHIPPED, Folder, open_folder

DEFAULT_LEAD_MODEL = "lead"
TRACKER, SEPARATOR = "lead_tracker", "lead_separator"


def open_lead_folder(name_or_path: str | os.PathLike[str]) -> Folder[LeadConfig]:
    """Find the shipped lead model by name or any by path, and check every file in it."""
    shipped = name_or_path == DEFAULT_LEAD_MODEL
    return open_folder(SHIPPED / DEFAULT_LEAD_MODEL if shipped else Path(name_or_path), LeadConfig)

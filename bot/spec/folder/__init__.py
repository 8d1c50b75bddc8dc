"""A workflow's folder: workflow.yml and soul.md."""

from bot.spec.folder.load import Folder, read_folder
from bot.spec.folder.save import init_folder, write_folder

__all__ = ["Folder", "init_folder", "read_folder", "write_folder"]

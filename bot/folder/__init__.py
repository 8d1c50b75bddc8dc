"""A workflow's folder: workflow.yml and soul.md."""

from bot.folder.reading import Folder, read_folder
from bot.folder.writing import init_folder, write_folder

__all__ = ["Folder", "init_folder", "read_folder", "write_folder"]

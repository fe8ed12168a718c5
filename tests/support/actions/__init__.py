"""Runs a repository's GitHub Actions workflows under act, against the stand-in for GitHub."""

from support.actions.service import Actions

__all__ = ["Actions"]

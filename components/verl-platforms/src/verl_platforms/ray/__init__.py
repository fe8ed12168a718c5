"""Devices, resources and settings under Ray."""

"""The checks of `--check` that need a device."""

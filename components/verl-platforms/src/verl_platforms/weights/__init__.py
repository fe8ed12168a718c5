"""Checkpoint engines, which send weights from the trainer to the rollout."""

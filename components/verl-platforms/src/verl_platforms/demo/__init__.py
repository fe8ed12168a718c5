"""Trains a tiny model, made on the spot, with verl's own trainers."""

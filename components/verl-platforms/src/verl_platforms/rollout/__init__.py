"""A small rollout that needs no inference engine: `actor_rollout_ref.rollout.name=transformers`."""

"""Small things that every package needs. Nothing here knows a model."""

"""Puts a `belay.Gate` into each framework. The gate's own methods are the way in."""

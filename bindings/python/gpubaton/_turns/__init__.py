"""Turns, and the buffers, images and rings that take them."""
